import { checkChoice, checkOptions, checkSignal } from '../common/validate';
import { addon } from './addon';
import { Core } from './core';
import { type Cancellable, dispose } from './dispose';
import { Async } from './handles/async';
import { Check } from './handles/check';
import { type Callback, Handle } from './handles/handle';
import { Idle } from './handles/idle';
import { Poll } from './handles/poll';
import { Prepare } from './handles/prepare';
import { Signal } from './handles/signal';
import { Timer } from './handles/timer';
import type { Latency } from './histogram';
import { Immediates } from './immediates';
import { readStruct, STRUCTS } from './layout';
import { type Monitor, monitor, readStats } from './monitor';
import { ObservedLoop } from './observed';
import type { Position } from './phase';
import { type ConnectCallback, connect } from './requests/connect';
import { type ReadFileCallback, readFile } from './requests/read-file';
import { type WorkCallback, work } from './requests/work';
import { Timeouts } from './timeouts';
import type { Watchers } from './watchers';

/** In the order of `uv_run_mode`. */
export const RUN_MODES = ['default', 'once', 'nowait'] as const;
export type RunMode = (typeof RUN_MODES)[number];

/** `loopCount` and `events` are libuv's own counters, and `null` before 1.45, which lacks them. */
export interface LoopMetrics {
  /** Time asleep in poll. */
  idleTimeNs: number;
  /** Rises between prepare and poll. */
  loopCount: number | null;
  events: number | null;
}

/** A private `uv_loop_t`, on the libuv inside the running Node. */
export class Loop extends ObservedLoop implements Disposable {
  readonly #core = new Core();
  readonly #timeouts = new Timeouts(this.#core);
  #immediates: Immediates | undefined;

  /**
   * When the last object of a class is collected, V8 forgets its shape and discards all code that was
   * optimised for it, the caller's too. That doubles the cost of timers for a program that uses
   * one loop after another. So a closed loop and its timers are kept.
   */
  static #specimens: unknown[] | undefined;

  constructor() {
    super();
    if (Loop.#specimens) return;
    Loop.#specimens = [];
    try {
      const loop = new Loop();
      Loop.#specimens.push(loop, loop.timer(), loop.setTimeout(Boolean));
      loop.close();
    } catch {} // there were no descriptors to spare
  }

  /** Whether anything would make `run()` do a pass. */
  get alive(): boolean {
    return !this.#core.closed && addon.isAlive(this.#core.id);
  }

  /** The loop's cached clock. */
  get nowMs(): number {
    return addon.nowMs(this.#core.checkOpen());
  }

  /** How long poll could sleep if it began now; -1 is for ever. */
  get backendTimeoutMs(): number {
    return addon.backendTimeoutMs(this.#core.checkOpen());
  }

  /** Calls `uv_run`, and returns whether work remains. A callback's exception comes out of it. */
  run(mode: RunMode = 'default'): boolean {
    return this.#core.run(checkChoice('mode', mode, RUN_MODES));
  }

  /** Runs to the end while Node's own loop keeps running. */
  async runAsync(options: { signal?: AbortSignal } = {}): Promise<void> {
    checkOptions(options);
    checkSignal(options.signal);
    return this.#core.runAsync(options.signal);
  }

  /** Ends the run after this pass. Between runs, as in libuv, it makes the next one do nothing. */
  stop(): void {
    if (!this.#core.closed) addon.stop(this.#core.id);
  }

  /** Closes every handle and the loop. During a run, it stops the run and closes when that ends. */
  close(): void {
    this.#core.close();
  }

  [dispose](): void {
    this.close();
  }

  updateTime(): void {
    addon.updateTime(this.#core.checkOpen());
  }

  where(): Position {
    return this.#core.where();
  }

  monitor(): Monitor<Latency> {
    return monitor(this.watch(), 'monitor', readStats);
  }

  /** The handles that were made on this loop and have not finished closing. */
  handles(): Handle[] {
    return this.#core.targets.filter(
      (target): target is Handle => target instanceof Handle && !target.internal,
    );
  }

  metrics(): LoopMetrics {
    const cells = new Float64Array(STRUCTS.Metrics.cells);
    addon.readMetrics(this.#core.checkOpen(), cells);
    const { idleTimeNs, loopCount, events } = readStruct(STRUCTS.Metrics, cells);
    return {
      idleTimeNs,
      loopCount: loopCount < 0 ? null : loopCount,
      events: events < 0 ? null : events,
    };
  }

  timer(): Timer {
    return new Timer(this.#core);
  }

  idle(): Idle {
    return new Idle(this.#core);
  }

  prepare(): Prepare {
    return new Prepare(this.#core);
  }

  check(): Check {
    return new Check(this.#core);
  }

  async(callback: Callback): Async {
    return new Async(this.#core, callback);
  }

  /** Watches a pipe, a socket or a terminal. */
  poll(fd: number): Poll {
    return new Poll(this.#core, fd);
  }

  signal(): Signal {
    return new Signal(this.#core);
  }

  setTimeout(callback: Callback, ms: number = 1): Cancellable {
    return this.#timeouts.add(callback, ms);
  }

  setImmediate(callback: Callback): Cancellable {
    this.#immediates ??= new Immediates(this.#core);
    return this.#immediates.add(callback);
  }

  /** Reads a regular file on the thread pool, and calls back from poll. */
  readFile(path: string, callback: ReadFileCallback): void {
    readFile(this.#core, path, callback);
  }

  /** Connects to a Unix socket and closes it. A failure that is known at once arrives in pending. */
  connect(socketPath: string, callback: ConnectCallback): void {
    connect(this.#core, socketPath, callback);
  }

  /** Occupies a pool thread for that long, without using the CPU, and calls back from poll. */
  work(durationMs: number, callback: WorkCallback): Cancellable {
    return work(this.#core, durationMs, callback);
  }

  /** @internal */
  watch(): Watchers {
    this.#core.checkOpen();
    return this.#core.watchers;
  }
}
