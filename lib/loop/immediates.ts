import { checkFunction } from '../common/validate';
import type { Core } from './core';
import { type Cancellable, dispose } from './dispose';
import { Check } from './handles/check';
import type { Callback } from './handles/handle';
import { Idle } from './handles/idle';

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
    this.#idle = new Idle(core).makeInternal();
    this.#check = new Check(core, true).makeInternal();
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
