import { loadAddon } from './load';

/**
 * Receives every callback of a private loop. Its `subject()` is `id` when a handle fires and `~id` when it
 * has closed; `id` with `(status, ...)` when a request ends; or `phaseEntered` with `(position, timeNs,
 * sleptNs)`. The other members of `ENUMS.Dispatch` have no arguments.
 */
export type Dispatcher = (a: never, b: never, c: never) => unknown;

/** The functions of native/addon.cc. Each kind of handle and request declares its own. A `status` is libuv's: negative for a failure. */
export interface Addon {
  /** Returns the loop's number, or a status. */
  openLoop(orders: Float64Array): number;
  /** Closes a loop, or ends an attachment to the host, a stall watch or a run's holds. */
  close(id: number): void;
  run(loop: number, mode: number, dispatcher: Dispatcher): boolean;
  runAsync(loop: number, dispatcher: Dispatcher): number;
  carryOutOrders(loop: number): void;
  stop(loop: number): void;
  isRunning(loop: number): boolean;
  isAlive(loop: number): boolean;
  nowMs(loop: number): number;
  updateTime(loop: number): void;
  backendTimeoutMs(loop: number): number;
  readMetrics(loop: number, cells: Float64Array): void;

  isActive(loop: number, id: number): boolean;
  setRef(loop: number, id: number, ref: boolean): void;

  /** Returns a packed position. */
  loopPosition(loop: number): number;
  listen(loop: number, phaseMask: number): void;
  /** `owner` is the number of a loop or an attachment. */
  addSink(owner: number, kind: number, cells: Float64Array): number;
  refreshSink(owner: number, sink: number): void;
  removeSink(owner: number, sink: number): void;

  /** Returns the attachment's number, or a status. */
  attach(beforeLoop: boolean, markersOnly: boolean): number;
  listenToHost(
    attachment: number,
    phaseMask: number,
    drains: boolean,
    announce: (position: number, timeNs: number, sleptNs: number) => void,
  ): void;
  /** Whether any copy of the library on this thread is attached. */
  isAttached(): boolean;
  runEnded(): void;
  hostPosition(): number;
  isExact(): boolean;
  meterSleep(): void;
  hostNowMs(): number;
  holdTimers(hold: boolean): void;
  nestedRuns(): number;
  /** Returns `RawAlive` as JSON. */
  listAlive(poolObjects: Float64Array, details: boolean): string;
  addressOf(resource: object): number;
  fingerprintStack(): number;
  /** 1, 0, or -1 if V8 cannot be asked. */
  inMicrotask(): number;
  nowNs(): number;
  /** In decimal. */
  epochNs(): string;

  /** Returns the watch's number, or a status. */
  watchStalls(
    thresholdNs: number,
    stuckNs: number,
    threadId: number,
    contexts: boolean,
    forAgent: boolean,
    onFound: () => void,
  ): number;
  /** Returns `Finding[]` as JSON. */
  takeFindings(watch: number): string;
  takeContexts(watch: number): unknown[];
  finishStalls(watch: number): void;
  beginOwnWork(): void;
  endOwnWork(): void;
  sampleNow(): void;
  locateContext(): unknown;

  canHold(kind: number): boolean;
  openHolds(): number;
  openHold(holds: number, kind: number, owner: number, limitMs: number): number;
  tendHold(holds: number, hold: number): number;
  releaseHold(holds: number, hold: number): void;
  wakeIn(holds: number, ms: number, keepsAlive: boolean): void;
  countRequests(holds: number): number;
  hasSignal(holds: number): boolean;

  openPipe(ends: Float64Array): number;
  fileId(fd: number): number;
  writeAll(fd: number, bytes: Uint8Array, length: number): number;
  /** `argv`, `env` and `litter` are lists of strings that each end with a null character. */
  launch(
    file: string,
    argv: string,
    env: string,
    litter: string,
    stdio: Float64Array,
    ownSession: boolean,
    launched: Float64Array,
  ): number;
  reap(keeperPid: number): void;

  /** Returns the agent's number, or a status. */
  openAgent(socketPath: string, sender: string): number;
  startQuietly(): void;
  send(agent: number, json: string): void;
  awaitAnswer(agent: number): boolean;
  profile(
    agent: number,
    watch: number,
    shortestNs: number,
    holdsSignals: boolean,
    onStopped: () => void,
  ): void;
  leaveOutStartup(agent: number, ns: number): void;
  endProfile(agent: number): void;
  rewrapSignals(): void;
}

export const addon: Addon = loadAddon();
