import { checkFunction, checkMs } from '../common/validate';
import { addon } from './addon';
import type { Core } from './core';
import { dispose } from './dispose';
import { type Callback, type Check, type Handle, type Idle, PhaseHandle } from './handle';
import { ENUMS } from './layout';
import { Timer } from './timer';

export interface Cancellable extends Disposable {
  /** Does nothing once the callback has run. */
  cancel(): void;
}

function internal<T extends Handle>(handle: T): T {
  handle.internal = true;
  return handle;
}

/** A callback that is taken at most once: to be run, or to be cancelled. */
class Job implements Cancellable {
  #callback: Callback | undefined;
  readonly #onTaken: Callback;

  constructor(callback: Callback, onTaken: Callback) {
    this.#callback = callback;
    this.#onTaken = onTaken;
  }

  run(): void {
    const callback = this.#callback;
    this.cancel();
    callback?.();
  }

  cancel(): void {
    if (this.#callback === undefined) return;
    this.#callback = undefined;
    this.#onTaken();
  }

  [dispose](): void {
    this.cancel();
  }
}

/** As in Node, a timeout reads the clock afresh and lasts at least 1 ms. */
export class Timeouts {
  /** Closing a handle would give the loop a pass that Node's does not make, so they are reused. */
  static readonly #MAX_SPARE = 1024;
  readonly #core: Core;
  readonly #spare: Timer[] = [];

  constructor(core: Core) {
    this.#core = core;
  }

  add(callback: Callback, ms: number): Cancellable {
    checkFunction('callback', callback);
    checkMs('ms', ms);
    addon.updateTime(this.#core.checkOpen());
    const timer = this.#spare.pop() ?? internal(new Timer(this.#core));
    const job = new Job(callback, () => {
      if (this.#spare.length < Timeouts.#MAX_SPARE) this.#spare.push(timer.stop());
      else timer.close();
    });
    timer.start(() => job.run(), Math.max(1, Math.trunc(ms)));
    return job;
  }
}

/**
 * As in Node, one check handle runs the immediates in order, and an idle handle keeps the loop alive
 * and poll awake while there are any. One that is added by an immediate waits for the next pass.
 */
export class Immediates {
  readonly #core: Core;
  readonly #idle: Idle;
  readonly #check: Check;
  #waiting: Job[] = [];
  /** This pass's jobs, last first. */
  #current: Job[] = [];
  #count = 0;

  constructor(core: Core) {
    this.#core = core;
    this.#idle = internal(new PhaseHandle(core, 'idle'));
    this.#check = internal(new PhaseHandle(core, 'check', ENUMS.HandleKind.queue));
    this.#check.unref().start(() => this.#runNext());
  }

  add(callback: Callback): Cancellable {
    checkFunction('callback', callback);
    this.#core.checkOpen();
    if (this.#count++ === 0) this.#idle.start(doNothing);
    const job = new Job(this.#core.inContext(callback), this.#onTaken);
    this.#waiting.push(job);
    return job;
  }

  readonly #onTaken = (): void => {
    if (--this.#count === 0) this.#idle.stop();
  };

  /** Returns whether to be called again in this pass. */
  #runNext(): boolean {
    if (this.#current.length === 0) {
      [this.#current, this.#waiting] = [this.#waiting.reverse(), this.#current];
    }
    try {
      this.#current.pop()?.run();
    } catch (error) {
      this.#core.fail(error);
    }
    return this.#current.length > 0;
  }
}

function doNothing(): void {}
