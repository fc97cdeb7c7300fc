import { AsyncResource } from 'node:async_hooks';
import { inspect } from 'node:util';
import { checkStatus, codedError } from '../common/errors';
import { addon, type Dispatcher } from './addon';
import { ENUMS } from './layout';
import { ORDER_CELLS, order, subject } from './orders';
import { type Position, unpack } from './phase';
import { Watchers } from './watchers';

const { firstId: FIRST_ID, phaseEntered: PHASE_ENTERED, runEnded: RUN_ENDED } = ENUMS.Dispatch;
const { close: CLOSE, closeQuietly: CLOSE_QUIETLY } = ENUMS.Verb;

/** What a number in the addon stands for: a handle or a request. */
export interface Target {
  /** Takes the dispatcher's arguments. */
  fire(a: never, b: never, c: never): unknown;
  /** Called once: when a handle has closed, or when the loop closes with the target unfinished. */
  finish(): void;
}

/** Open handles are reachable from their loop and from nothing native, so loops can be collected. */
const collected = new FinalizationRegistry<number>((id) => addon.close(id));

/** The state that a private loop shares with its handles: numbers, the dispatcher, and runs. */
export class Core {
  readonly id: number = checkStatus(addon.openLoop(ORDER_CELLS), 'uv_loop_init');
  readonly watchers: Watchers = new Watchers({
    id: this.id,
    skippedIterations: 0,
    listen: (mask) => addon.listen(this.id, mask),
    onError: (error) => this.fail(error),
  });
  readonly #targets: (Target | undefined)[] = new Array(FIRST_ID);
  readonly #freeIds: number[] = [];
  readonly #errors: unknown[] = [];
  /** The newest closing handle that will be reported, and the unreported ones closed since. */
  #closing: number[] | undefined;
  /** Each such list, by the handle that it begins with. */
  readonly #closingFrom = new Map<number, number[]>();
  #running: 'sync' | 'async' | undefined;
  #closeWanted = false;
  #lastPosition: number | undefined;

  constructor() {
    collected.register(this, this.id, this);
  }

  /** Once this is true, `id` may belong to another loop. */
  get closed(): boolean {
    return this.#lastPosition !== undefined;
  }

  /** Returns the loop's number, for a call that needs it open. */
  checkOpen(): number {
    if (this.closed) throw codedError('ERR_UVSCOPE_LOOP_CLOSED', 'The loop is closed');
    return this.id;
  }

  get targets(): readonly (Target | undefined)[] {
    return this.#targets;
  }

  where(): Position {
    return unpack(this.#lastPosition ?? addon.loopPosition(this.id));
  }

  add(target: Target): number {
    const id = this.#freeIds.pop() ?? this.#targets.length;
    this.#targets[id] = target;
    return id;
  }

  /** For an owner that keeps its numbers to itself. The next that nobody has is `targets.length`. */
  set(id: number, target: Target | undefined): void {
    this.#targets[id] = target;
  }

  release(id: number): void {
    this.#targets[id] = undefined;
    if (this.#used() === 1) this.#releaseAll();
    else this.#freeIds.push(id);
  }

  /**
   * libuv runs close callbacks in the reverse order of closing. So when a handle is reported as
   * closed, every handle that was closed after it has finished too. One with no callback therefore
   * needs no report of its own, and no call into JavaScript, if it follows one that will be reported.
   */
  closeHandle(id: number, hasCallback: boolean): void {
    const notify = hasCallback || this.#closing === undefined;
    if (notify) {
      this.#closing = [];
      this.#closingFrom.set(id, this.#closing);
    }
    this.#closing?.push(id);
    order(this.id, notify ? CLOSE : CLOSE_QUIETLY, id, 0, 0);
  }

  /** Under `runAsync()` a callback keeps the async context that scheduled it, as on Node's loop. */
  inContext<Args extends unknown[]>(callback: (...args: Args) => void): (...args: Args) => void {
    if (this.#running !== 'async') return callback;
    const resource = new AsyncResource('UVSCOPE_CALLBACK');
    return (...args) => resource.runInAsyncScope(callback, undefined, ...args);
  }

  run(mode: number): boolean {
    this.#begin('sync');
    let alive = false;
    try {
      alive = addon.run(this.id, mode, this.#dispatch);
    } catch (error) {
      this.#errors.push(error); // the stack overflowed before the dispatcher could catch anything
    }
    this.#end();
    return alive && !this.closed;
  }

  async runAsync(signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    this.#begin('async');
    const resource = new AsyncResource('UVSCOPE_RUN');
    const abort = (): void => this.fail(signal?.reason);
    signal?.addEventListener('abort', abort);
    try {
      await new Promise<void>((resolve) => {
        const dispatch: Dispatcher = (a, b, c) => {
          const id = subject(); // before any async hook can run another loop
          if (id === RUN_ENDED) return resolve();
          return resource.runInAsyncScope(() => this.#deliver(id, a, b, c));
        };
        checkStatus(addon.runAsync(this.id, dispatch), 'uv_poll_init');
      });
    } finally {
      signal?.removeEventListener('abort', abort);
      this.#end();
    }
  }

  close(): void {
    if (this.closed) return;
    this.#closeWanted = true;
    if (this.#isRunning()) addon.stop(this.id);
    else this.#end();
  }

  readonly #dispatch: Dispatcher = (a, b, c) => this.#deliver(subject(), a, b, c);

  #deliver(id: number, a: never, b: never, c: never): unknown {
    try {
      if (id >= FIRST_ID) return (this.#targets[id] as Target).fire(a, b, c);
      if (id === PHASE_ENTERED) return this.watchers.announce(a, b, c);
      // What is left is `stillAsleep`, which is only there to enter JavaScript.
      return id < 0 ? this.#onClosed(~id) : undefined;
    } catch (error) {
      this.fail(error);
      return undefined;
    }
  }

  /** Stops the run and throws `error` from it. As after any `uv_stop`, the pass is finished first. */
  fail(error: unknown): void {
    this.#errors.push(error);
    addon.stop(this.id);
  }

  #used(): number {
    return this.#targets.length - FIRST_ID - this.#freeIds.length;
  }

  #releaseAll(): void {
    this.#targets.length = FIRST_ID;
    this.#freeIds.length = 0;
  }

  #onClosed(id: number): void {
    const closed = this.#targets[id] as Target;
    this.#closing = undefined; // what is closed from now on waits for the next close phase
    const finished = this.#closingFrom.get(id) as number[];
    if (finished.length === this.#used()) this.#releaseAll();
    else for (const each of finished) this.release(each);
    this.#closingFrom.delete(id);
    closed.finish();
  }

  /** A `vm` timeout ends a run without letting any JavaScript see that, so the addon is asked. */
  #isRunning(): boolean {
    return this.#running === 'async' || (this.#running === 'sync' && addon.isRunning(this.id));
  }

  #begin(running: 'sync' | 'async'): void {
    this.checkOpen();
    if (this.#isRunning())
      throw codedError('ERR_UVSCOPE_LOOP_RUNNING', 'The loop is already running');
    this.#running = running;
  }

  /** Does what had to wait for the end of the run. */
  #end(): void {
    this.#running = undefined;
    if (this.#closeWanted) this.#destroy();
    if (this.#errors.length === 0) return;
    const [first, ...others] = this.#errors.splice(0);
    for (const cause of others) warnOfSecondError(cause);
    throw first;
  }

  #destroy(): void {
    this.watchers.stopAll();
    this.#lastPosition = addon.loopPosition(this.id);
    collected.unregister(this);
    addon.close(this.id);
    for (const target of this.#targets.splice(FIRST_ID)) {
      try {
        target?.finish();
      } catch (error) {
        this.#errors.push(error);
      }
    }
    this.#freeIds.length = 0;
  }
}

/** Only one exception can come out of a run, and the others must not be lost. */
function warnOfSecondError(cause: unknown): void {
  const warning = new Error('Another callback threw in the same pass of the loop', { cause });
  const detail = inspect(cause);
  process.emitWarning(Object.assign(warning, { name: 'UvscopeWarning', detail }));
}
