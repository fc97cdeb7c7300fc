import { experimentFailed, messageReader } from '../child/job';
import { Child, type Ending, findScript, type ScriptOptions } from '../child/launch';
import { findRuntime, header, type ResultHeader } from '../child/runtime';
import { ENDING_SIGNALS, handlingSignals, whileAbortable } from '../child/signals';
import { checkChoice, checkInteger } from '../common/validate';
import { type Collected, Collector } from './collector';
import type { Message, ProfileConfig } from './messages';

export interface ProfileOptions extends ScriptOptions {
  /** The Node to run the program with. This one by default. */
  node?: string | undefined;
  /** Stop the program after this long. */
  durationMs?: number | undefined;
  /** How long a program that was stopped may take to shut down. 30,000 by default. */
  killAfterMs?: number | undefined;
  /** Work in one phase is a stall from this length. 50 by default. */
  thresholdMs?: number | undefined;
  /** Also collect `spans`. */
  timeline?: boolean | undefined;
  /** Where the program's stdout goes: to ours by default. Its stderr is always ours. */
  stdout?: 'inherit' | 'stderr' | 'ignore';
  /** Give the program this process's stdin, and stop on Ctrl-C, as the command does. */
  foreground?: boolean;
}

export interface ProfileResult extends ResultHeader, Ending, Collected {
  script: string;
  pid: number;
  thresholdNs: number;
  /** Whether uvscope stopped the program, as opposed to its ending by itself. */
  stopped: boolean;
  /** Why uvscope killed it, if it did. */
  killed: 'stuck' | 'interrupted again' | 'too slow' | null;
}

/** How long a program has to send its last chunk, and a stuck one to obey the signal. */
const REPORT_MS = 15_000;
const STUCK_MS = 5000;

/** Has the program report first, then gives it the signal, and at last kills it. */
class Stopper {
  signal: NodeJS.Signals | undefined;
  killed: ProfileResult['killed'] = null;
  readonly #child: Child;
  #timer: NodeJS.Timeout | undefined;

  constructor(child: Child) {
    this.#child = child;
  }

  stop(signal: NodeJS.Signals): void {
    if (this.signal) return;
    this.signal = signal;
    this.#child.send('stop');
    this.after(REPORT_MS, () => this.kill('stuck'));
  }

  kill(reason: ProfileResult['killed']): void {
    this.killed ??= reason;
    this.#child.destroy();
  }

  reported(stuck: boolean, killAfterMs: number): void {
    if (!this.signal) return;
    this.#child.killAll(this.signal);
    if (stuck && STUCK_MS < killAfterMs) this.after(STUCK_MS, () => this.kill('stuck'));
    else this.after(killAfterMs, () => this.kill('too slow'));
  }

  /** Replaces whatever was to happen next. */
  after(ms: number | undefined, action: () => void): void {
    clearTimeout(this.#timer);
    if (ms !== undefined) this.#timer = setTimeout(action, ms).unref();
  }
}

/** Runs an unmodified program, and says where its loop's time went and what stalled it. */
export async function profile(
  script: string,
  options: ProfileOptions = {},
): Promise<ProfileResult> {
  const found = findScript(script, options);
  const { durationMs, thresholdMs = 50, stdout = 'inherit', foreground = false } = options;
  if (durationMs !== undefined) checkInteger('durationMs', durationMs, 1, 2 ** 31 - 1);
  const { killAfterMs = 30_000 } = options;
  checkInteger('killAfterMs', killAfterMs, 0, 2 ** 31 - 1);
  checkInteger('thresholdMs', thresholdMs, 1, 3_600_000);
  checkChoice('stdout', stdout, ['inherit', 'stderr', 'ignore']);
  const runtime = await findRuntime(options.node);

  const config: ProfileConfig = {
    stallNs: thresholdMs * 1e6,
    shortestNs: options.timeline ? 10_000 : null,
  };
  let collector: Collector | undefined;
  const child = new Child({
    runtime,
    script: found,
    agent: { experiment: 'profile', config },
    stdin: foreground ? 'inherit' : 'ignore',
    stdout: stdout === 'stderr' ? 2 : stdout,
    stderr: 'inherit',
    channel: messageReader<Message>((message) => {
      if ('start' in message) {
        collector = new Collector(config, message.start);
        if (!stopper.signal) stopper.after(durationMs, () => stopper.stop('SIGTERM'));
        return;
      }
      collector?.add(message);
      if (!message.last) return;
      stopper.reported(collector?.result().stalls.some(({ stuck }) => stuck) ?? false, killAfterMs);
    }),
  });
  const stopper = new Stopper(child);
  const ending = await handlingSignals(
    foreground ? ENDING_SIGNALS : [],
    (signal) =>
      stopper.signal && signal === 'SIGINT'
        ? stopper.kill('interrupted again')
        : stopper.stop(signal),
    () => whileAbortable(options.signal, () => stopper.stop('SIGTERM'), child.ended),
  ).finally(() => stopper.after(undefined, () => {}));
  if (!collector)
    throw experimentFailed('profile', runtime, 'The program ended before the probe could start.');
  const stopped = stopper.signal !== undefined;
  return {
    ...header(runtime),
    script,
    pid: child.pid,
    thresholdNs: config.stallNs,
    stopped,
    killed: stopper.killed,
    ...ending,
    ...collector.result(),
  };
}
