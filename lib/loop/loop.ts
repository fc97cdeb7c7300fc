import { checkChoice, checkOptions, checkSignal } from '../common/validate';
import { addon } from './addon';
import { Core } from './core';
import { dispose } from './dispose';
import {
  Async,
  type Callback,
  type Check,
  Handle,
  type Idle,
  PhaseHandle,
  type Prepare,
} from './handle';
import type { Latency } from './histogram';
import { readStruct, STRUCTS } from './layout';
import { type Monitor, monitor, readStats } from './monitor';
import { ObservedLoop } from './observed';
import type { Position } from './phase';
import { type ConnectCallback, type ReadFileCallback, request } from './request';
import { type Cancellable, Immediates, Timeouts } from './schedule';
import { Timer } from './timer';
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
    return new PhaseHandle(this.#core, 'idle');
  }

  prepare(): Prepare {
    return new PhaseHandle(this.#core, 'prepare');
  }

  check(): Check {
    return new PhaseHandle(this.#core, 'check');
  }

  async(callback: Callback): Async {
    return new Async(this.#core, callback);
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
    request(this.#core, 'readFile', path, callback);
  }

  /** Connects to a Unix socket and closes it. A failure that is known at once arrives in pending. */
  connect(socketPath: string, callback: ConnectCallback): void {
    request(this.#core, 'connect', socketPath, callback);
  }

  /** @internal */
  watch(): Watchers {
    this.#core.checkOpen();
    return this.#core.watchers;
  }
}
