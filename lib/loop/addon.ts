import { codedError } from '../common/errors';
import { checkPlatform } from '../common/platform';
import { ROOT } from '../common/root';
import { shellWord } from '../common/shell';

/** As `Handles::Kind` in native/loop/handles.h. */
export const HandleKind = { timer: 0, idle: 1, prepare: 2, check: 3, async: 4, queue: 5 } as const;
/** As `Sink::Kind` in native/probe/sink.h. */
export const SinkKind = { recorder: 0, monitor: 1, spans: 2 } as const;

/** The dispatcher's own numbers. Handles and requests take theirs from `FIRST_ID`. */
export const PHASE_ENTERED = 0;
export const RUN_ENDED = 1;
export const FIRST_ID = 2;

/**
 * Receives every callback of a private loop: `(id)` when a handle fires, `(~id)` when it has closed,
 * `(id, status, data?)` when a request ends and `(PHASE_ENTERED, position, hrtimeNs, sleptNs)`.
 */
export type Dispatcher = (id: number, a: never, b: never, c: never) => unknown;

/** The functions of native/addon.cc. A `status` is libuv's: negative for a failure. */
export interface Addon {
  /** Returns the loop's number, or a status. */
  openLoop(): number;
  /** Closes a loop, or ends an attachment to the host. */
  close(id: number): void;
  run(loop: number, mode: number, dispatcher: Dispatcher): boolean;
  runAsync(loop: number, dispatcher: Dispatcher): number;
  stop(loop: number): void;
  isAlive(loop: number): boolean;
  nowMs(loop: number): number;
  updateTime(loop: number): void;
  backendTimeoutMs(loop: number): number;
  readMetrics(loop: number, cells: Float64Array): void;

  openHandle(loop: number, id: number, kind: number): number;
  closeHandle(loop: number, id: number, notify: boolean): void;
  startHandle(loop: number, id: number): void;
  stopHandle(loop: number, id: number): void;
  isActive(loop: number, id: number): boolean;
  setRef(loop: number, id: number, ref: boolean): void;
  startTimer(loop: number, id: number, timeoutMs: number, repeatMs: number): void;
  timerAgain(loop: number, id: number): void;
  setRepeat(loop: number, id: number, repeatMs: number): void;
  dueInMs(loop: number, id: number): number;
  readFile(loop: number, id: number, path: string): number;
  connect(loop: number, id: number, path: string): number;

  /** Returns a packed position. */
  loopPosition(loop: number): number;
  listen(loop: number, phaseMask: number): void;
  /** `owner` is the number of a loop or an attachment. */
  addSink(owner: number, kind: number, cells: Float64Array): number;
  removeSink(owner: number, sink: number): void;

  /** Returns the attachment's number, or a status. */
  attach(beforeLoop: boolean, markersOnly: boolean): number;
  listenToHost(
    attachment: number,
    phaseMask: number,
    drains: boolean,
    announce: (position: number, hrtimeNs: number, sleptNs: number) => void,
  ): void;
  /** Whether any copy of the library on this thread is attached. */
  isAttached(): boolean;
  runEnded(): void;
  hostPosition(): number;
  isExact(): boolean;
  meterSleep(): void;
  beginProfile(samples: Float64Array, intervalNs: number, stop: () => void): void;
  endProfile(): void;
  hostNowMs(): number;
  holdTimers(hold: boolean): void;
  /** 1, 0, or -1 if V8 cannot be asked. */
  inMicrotask(): number;
  endWithParent(): void;
}

function load(): Addon {
  checkPlatform();
  try {
    return (require('node-gyp-build') as (root: string) => Addon)(ROOT);
  } catch (cause) {
    const message =
      `uvscope's addon did not load: ${String((cause as Error).message).split('\n')[0]}\n` +
      'Build it from source (this needs Python, make and a C++17 compiler) with:\n' +
      `  npm run install --prefix ${shellWord(ROOT)}`;
    throw codedError('ERR_UVSCOPE_LOAD_FAILED', message, Error, { cause });
  }
}

export const addon: Addon = load();
