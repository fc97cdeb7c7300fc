import { setImmediate as nextPass } from 'node:timers/promises';
import type { Ending } from '../child/keeper';
import { Child, reachOf } from '../child/launch';
import { findProgram, type ProgramOptions } from '../child/program';
import type { Cast, Thread } from '../child/roster';
import { findRuntime, header, type ResultHeader } from '../child/runtime';
import { forwardSignals, whileAbortable } from '../child/signals';
import { checkFunction, checkInteger, checkSignal } from '../common/validate';
import type { TraceConfig } from './agent';
import { TraceDecoder, type TraceEvent } from './decoder';
import { newMark } from './frames';
import { Kept, type KeptEvents } from './kept';
import type { TraceLine } from './lines';
import type { FramesMessage } from './sender';

export interface TraceOptions extends ProgramOptions {
  /** The Node to run the program with. This one by default, or for a command the one on `PATH`. */
  node?: string | undefined;
  /** Also collect every phase entry. */
  phases?: boolean | undefined;
  /** Give the program this process's stdin and signals, as the command does. */
  foreground?: boolean;
  /** Once this aborts, the program's writes to stdout fail as they do when a pipe's reader has gone. */
  stdoutClosed?: AbortSignal | undefined;
  /** How many lines, and how many entries, the result keeps. 2,000,000 by default. */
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

export interface TraceResult extends ResultHeader, Ending, Cast, KeptEvents {
  /** The name of the script or the command. */
  script: string;
  args: readonly string[];
  /** That of the first Node that is not a launcher. */
  pid: number;
  /** The lowest that any thread had at any time. */
  precision: 'exact' | 'markers';
  /** `timeNs` plus this is on the clock of `process.hrtime` and of Node's trace events. */
  originNs: number;
  /** Whether the program's stdout was closed while it ran, so that it could print no more there. */
  stdoutClosed: boolean;
}

/** Runs an unmodified program, and says in which iteration and phase it printed each line. */
export async function trace(script: string, options: TraceOptions = {}): Promise<TraceResult> {
  const program = findProgram(script, options);
  const { phases = false, foreground = false, keep = 2_000_000, onEvents = () => {} } = options;
  const { children = program.kind !== 'script' } = options;
  checkInteger('keep', keep, 0, Number.MAX_SAFE_INTEGER);
  checkFunction('onEvents', onEvents);
  checkSignal(options.stdoutClosed);
  const runtime = await findRuntime(options.node, program);

  const config: TraceConfig = { mark: newMark(), phases };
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
    const decoder = new TraceDecoder(config.mark, roster);
    const deliver = async (): Promise<unknown> => {
      const events = decoder.take();
      kept.add(events);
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
    const ending = await whileAbortable(
      options.signal,
      () => group.destroy(),
      whileAbortable(options.stdoutClosed, closeStdout, ended),
    );
    decoder.end();
    await deliver();
    return {
      ...header(roster.main?.hello ?? runtime),
      script,
      args: program.args,
      pid: roster.main?.thread.pid ?? group.pid,
      ...ending,
      precision: decoder.exact ? 'exact' : 'markers',
      originNs: roster.toHrtime(decoder.originNs),
      stdoutClosed,
      ...child.cast(),
      ...kept.events,
    };
  });
}
