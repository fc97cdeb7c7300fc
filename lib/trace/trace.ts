import { Child, type Ending, findScript, type ScriptOptions } from '../child/launch';
import { findRuntime, header, type ResultHeader } from '../child/runtime';
import { forwardSignals, whileAbortable } from '../child/signals';
import { checkFunction, checkInteger } from '../common/validate';
import type { TraceConfig } from './agent';
import { TraceDecoder, type TraceEntry, type TraceEvent } from './decoder';
import { newMark } from './frames';
import type { TraceLine } from './lines';

export interface TraceOptions extends ScriptOptions {
  /** The Node to run the script with. This one by default. */
  node?: string | undefined;
  /** Also collect every phase entry. */
  phases?: boolean | undefined;
  /** Give the script this process's stdin and signals, as the command does. */
  foreground?: boolean;
  /** Once this aborts, the script's writes to stdout fail as they do when a pipe's reader has gone. */
  stdoutClosed?: AbortSignal;
  /** How many lines, and how many entries, the result keeps. 2,000,000 by default. */
  keep?: number;
  /**
   * Gets everything as it comes, with any line that is not yet ended. The script is made to wait
   * while a returned promise is pending.
   */
  onEvents?: (events: TraceEvent[], unfinished: TraceLine | undefined) => unknown;
}

export interface TraceResult extends ResultHeader, Ending {
  script: string;
  pid: number;
  precision: 'exact' | 'markers';
  /** `timeNs` plus this is on the clock of `process.hrtime` and of Node's trace events. */
  originNs: number;
  /** How many came after the first `keep`, or after 134 million characters. */
  dropped: { lines: number; entries: number };
  entries: TraceEntry[];
  lines: TraceLine[];
}

const MAX_KEPT_CHARACTERS = 2 ** 27;

/** Runs an unmodified script, and says in which iteration and phase it printed each line. */
export async function trace(script: string, options: TraceOptions = {}): Promise<TraceResult> {
  const found = findScript(script, options);
  const { phases = false, foreground = false, keep = 2_000_000, onEvents = () => {} } = options;
  checkInteger('keep', keep, 0, Number.MAX_SAFE_INTEGER);
  checkFunction('onEvents', onEvents);
  const runtime = await findRuntime(options.node);

  const config: TraceConfig = { mark: newMark(), phases };
  const decoder = new TraceDecoder(config.mark);
  const kept = { entries: [] as TraceEntry[], lines: [] as TraceLine[] };
  const dropped = { lines: 0, entries: 0 };
  let room = MAX_KEPT_CHARACTERS;
  const deliver = (): unknown => {
    const events = decoder.take();
    for (const event of events) {
      const kind = 'text' in event ? 'lines' : 'entries';
      if ('text' in event) room -= event.text.length;
      if (kept[kind].length < keep && (kind === 'entries' || room >= 0))
        (kept[kind] as TraceEvent[]).push(event);
      else dropped[kind]++;
    }
    return onEvents(events, decoder.unfinished);
  };

  let stdoutChunks = 0;
  let stdoutDelivered: unknown;
  const child = new Child({
    runtime,
    script: found,
    agent: { experiment: 'trace', config },
    stdin: foreground ? 'job' : 'ignore',
    stdout(chunk: Buffer): unknown {
      stdoutChunks++;
      decoder.readStdout(chunk);
      stdoutDelivered = deliver();
      return stdoutDelivered;
    },
    // Only unlabelled text comes this way, such as a crash report. It waits for what came before it
    // on stdout, which is at most a socket's buffer.
    async stderr(chunk: Buffer): Promise<unknown> {
      for (let tries = 0, seen = -1; seen !== stdoutChunks && tries < 16; tries++) {
        seen = stdoutChunks;
        await stdoutDelivered;
        await new Promise((resolve) => setImmediate(setImmediate, resolve));
      }
      decoder.readStderr(chunk);
      return deliver();
    },
  });
  options.stdoutClosed?.addEventListener('abort', () => child.closeStdout());
  const ended = foreground ? forwardSignals(child) : child.ended;
  const ending = await whileAbortable(options.signal, () => child.destroy(), ended);
  decoder.end();
  await deliver();
  const { originNs = 0, exact = true } = decoder.start ?? {};
  const precision = exact ? 'exact' : 'markers';
  return {
    ...header(runtime),
    script,
    pid: child.pid,
    ...ending,
    precision,
    originNs,
    dropped,
    ...kept,
  };
}
