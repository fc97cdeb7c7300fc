import { setImmediate as nextPass } from 'node:timers/promises';
import { type Ending, endingOf } from '../child/ending';
import type { ExitStatus } from '../child/keeper';
import { Child, reachOf } from '../child/launch';
import { findProgram, type ProgramOptions } from '../child/program';
import type { Cast, Thread } from '../child/roster';
import { findRuntime, header, type ResultHeader } from '../child/runtime';
import { forwardSignals, whileAbortable } from '../child/signals';
import { checkFunction, checkInteger, checkSignal } from '../common/validate';
import type { TraceConfig } from './agent';
import { TraceDecoder } from './decoder';
import type { TraceEvent } from './events';
import { newMark } from './frames';
import { Kept, type KeptEvents } from './kept';
import type { TraceLine } from './lines';
import type { FramesMessage } from './sender';

export interface TraceOptions extends ProgramOptions {
  /** The Node to run the program with. This one by default, or for a command the one on `PATH`. */
  node?: string | undefined;
  /** Also collect every phase entry. */
  phases?: boolean | undefined;
  /** Also collect every callback and tick. */
  callbacks?: boolean | undefined;
  /** Collect all that a page shows: phase entries, callbacks, and what waited in each queue. */
  timeline?: boolean | undefined;
  /** Give the program this process's stdin and signals, as the command does. */
  foreground?: boolean;
  /** Once this aborts, the program's writes to stdout fail as they do when a pipe's reader has gone. */
  stdoutClosed?: AbortSignal | undefined;
  /** How many lines, entries, callbacks and waits the result keeps. 2,000,000 by default. */
  keep?: number;
  /**
   * Gets everything as it comes, with any line that is not yet ended and the threads so far. The
   * program is made to wait while a returned promise is pending.
   */
  onEvents?: (
    events: TraceEvent[],
    unfinished: TraceLine | undefined,
    threads: readonly Thread[],
  ) => unknown;
}

export interface TraceResult extends ResultHeader, ExitStatus, Cast, KeptEvents {
  /** The name of the script or the command. */
  script: string;
  args: readonly string[];
  /** That of the first Node that is not a launcher. */
  pid: number;
  /** The lowest that any thread had at any time. */
  precision: 'exact' | 'markers';
  /** `timeNs` plus this is on the clock of `process.hrtime` and of Node's trace events. */
  originNs: number;
  /** When the run ended, on the clock of `timeNs`. */
  durationNs: number;
  ending: Ending;
  /** Whether the program's stdout was closed while it ran, so that it could print no more there. */
  stdoutClosed: boolean;
}

/** How long a running callback's row is kept back, in the hope of showing its length. */
const HOLD_MS = 250;

/** Runs an unmodified program, and says in which iteration and phase it printed each line. */
export async function trace(script: string, options: TraceOptions = {}): Promise<TraceResult> {
  const program = findProgram(script, options);
  const { timeline = false, foreground = false, keep = 2_000_000, onEvents = () => {} } = options;
  const { children = program.kind !== 'script' } = options;
  checkInteger('keep', keep, 0, Number.MAX_SAFE_INTEGER);
  checkFunction('onEvents', onEvents);
  checkSignal(options.stdoutClosed);
  const runtime = await findRuntime(options.node, program);

  const config: TraceConfig = {
    mark: newMark(),
    phases: Boolean(options.phases || timeline),
    callbacks: Boolean(options.callbacks || timeline),
    waits: timeline,
  };
  const kept = new Kept(keep);
  let read: (source: 'stdout' | 'stderr' | 'channel', chunk: Buffer) => unknown;
  let stdoutChunks = 0;
  let stdoutDelivered: unknown;
  const launch = {
    program,
    runtime,
    choseNode: options.node !== undefined,
    agent: { experiment: 'trace', config, reach: reachOf(program, children) },
    foreground,
    stdout(chunk: Buffer): unknown {
      stdoutChunks++;
      stdoutDelivered = read('stdout', chunk);
      return stdoutDelivered;
    },
    // Mostly unlabelled text comes this way, such as a crash report. It waits for what came before
    // it on stdout, which is at most a pipe's worth.
    async stderr(chunk: Buffer): Promise<unknown> {
      for (let tries = 0, seen = -1; seen !== stdoutChunks && tries < 16; tries++) {
        seen = stdoutChunks;
        await stdoutDelivered;
        await nextPass();
        await nextPass();
      }
      return read('stderr', chunk);
    },
  };

  return Child.run(launch, async (child) => {
    const { roster, group } = child;
    const decoder = new TraceDecoder(config.mark, roster, (wait) => kept.addWait(wait));
    let holding: NodeJS.Timeout | undefined;
    const deliver = async (untilNs?: number): Promise<unknown> => {
      const events = decoder.take(untilNs);
      for (const event of events) kept.add(event);
      if (events.length > 0 || !decoder.isHolding) {
        clearTimeout(holding);
        holding = undefined;
      }
      if (decoder.isHolding) {
        holding ??= setTimeout(() => deliver(decoder.nowNs).catch(child.fail), HOLD_MS).unref();
      }
      return onEvents(events, decoder.unfinished, roster.threads);
    };
    read = (source, chunk) => {
      decoder.read(source, chunk);
      return deliver();
    };
    child.on('message', ({ base64 }: FramesMessage) => {
      decoder.read('channel', Buffer.from(base64, 'base64'));
      deliver().catch(child.fail);
    });
    let stdoutClosed = false;
    const closeStdout = (): void => {
      stdoutClosed = true;
      child.closeOutput('stdout');
    };
    const ended = foreground ? forwardSignals(child) : child.ended;
    const durationNs = group.ended.then(() => decoder.nowNs);
    const status = await whileAbortable(
      options.signal,
      () => group.destroy(),
      whileAbortable(options.stdoutClosed, closeStdout, ended),
    );
    decoder.end();
    await deliver(await durationNs);
    return {
      ...header(roster.main?.hello ?? runtime),
      script,
      args: program.args,
      pid: roster.main?.thread.pid ?? group.pid,
      ...status,
      ending: endingOf(
        child,
        status,
        options.signal?.aborted && status.signal === 'SIGKILL' ? 'killed' : undefined,
      ),
      durationNs: await durationNs,
      precision: decoder.exact ? 'exact' : 'markers',
      originNs: roster.toHrtime(decoder.originNs),
      stdoutClosed,
      ...child.cast(),
      ...kept.events,
    };
  });
}
