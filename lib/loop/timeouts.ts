import { checkFunction, checkMs } from '../common/validate';
import type { Core, Target } from './core';
import { type Cancellable, dispose } from './dispose';
import type { Callback } from './handles/handle';
import { ENUMS } from './layout';
import { carryOut, order, queue } from './orders';

const {
  timerInit: INIT,
  timerStartFromNow: START,
  timerStop: STOP,
  closeQuietly: CLOSE,
} = ENUMS.Verb;

/** Closing a handle would give the loop a pass that Node's does not make, so this many are reused. */
const MAX_SPARE = 1024;

/** Stands in the loop's table for a timer that is not in use. */
const SPARE: Target = { fire(): void {}, finish(): void {} };

/** It has a `uv_timer_t` of its own until it has run or been cancelled. */
class Timeout implements Cancellable, Target {
  declare private readonly owner: Timeouts;
  declare private callback: Callback | undefined;
  declare id: number;

  constructor(owner: Timeouts, callback: Callback) {
    this.owner = owner;
    this.callback = callback;
    this.id = 0;
  }

  fire(): void {
    const { callback } = this;
    this.cancel();
    callback?.();
  }

  finish(): void {
    this.callback = undefined;
  }

  cancel(): void {
    if (this.callback === undefined) return;
    this.callback = undefined;
    this.owner.giveBack(this.id);
  }

  [dispose](): void {
    this.cancel();
  }
}

/** As in Node, a timeout reads the clock afresh and lasts at least 1 ms. */
export class Timeouts {
  readonly #core: Core;
  readonly #spare: number[] = [];

  constructor(core: Core) {
    this.#core = core;
  }

  add(callback: Callback, ms: number): Cancellable {
    checkFunction('callback', callback);
    checkMs('ms', ms);
    const core = this.#core;
    const loop = core.checkOpen();
    const timeout = new Timeout(this, core.inContext(callback));
    const spare = this.#spare.pop();
    timeout.id = spare ?? core.add(timeout);
    if (spare === undefined) queue(loop, INIT, timeout.id, 0, 0);
    else core.replace(spare, timeout);
    queue(loop, START, timeout.id, Math.max(1, Math.trunc(ms)), 0);
    carryOut(loop);
    return timeout;
  }

  giveBack(id: number): void {
    const core = this.#core;
    if (core.closed) return;
    const kept = this.#spare.length < MAX_SPARE;
    order(core.id, kept ? STOP : CLOSE, id, 0, 0);
    if (kept) {
      this.#spare.push(id);
      core.replace(id, SPARE);
    } else {
      core.release(id);
    }
  }
}
