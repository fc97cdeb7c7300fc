import { codedError } from '../../common/errors';
import { checkFunction, checkMs } from '../../common/validate';
import { addon } from '../addon';
import type { Core } from '../core';
import { ENUMS } from '../layout';
import { order, queue } from '../orders';
import { type Callback, Handle, type Verb } from './handle';

const native = addon as unknown as {
  timerAgain: Verb;
  timerSetRepeat: Verb<[repeatMs: number]>;
  timerDueInMs: Verb<[], number>;
};

const { timerInit: INIT, timerStart: START, timerStop: STOP } = ENUMS.Verb;

/** A `uv_timer_t`. Its clock counts whole milliseconds, so fractions are rounded up. */
export class Timer extends Handle {
  /** @internal Most timers never have this field. */
  declare private intervalMs: number | undefined;

  /** @internal */
  constructor(core: Core) {
    super(core);
    queue(core.id, INIT, this.id, 0, 0);
  }

  get type(): 'timer' {
    return 'timer';
  }

  /** The interval, or 0. A change takes effect after the next firing. */
  get repeatMs(): number {
    return this.intervalMs ?? 0;
  }

  set repeatMs(repeatMs: number) {
    checkMs('repeatMs', repeatMs);
    native.timerSetRepeat(this.checkUsable(), this.id, repeatMs);
    this.intervalMs = Math.ceil(repeatMs);
  }

  /** By the loop's cached clock. 0 if it is due or not active. */
  get dueInMs(): number {
    return this.closing ? 0 : native.timerDueInMs(this.core.id, this.id);
  }

  /** Replaces any earlier start. */
  start(callback: Callback, timeoutMs: number, repeatMs: number = 0): this {
    checkFunction('callback', callback);
    checkMs('timeoutMs', timeoutMs);
    checkMs('repeatMs', repeatMs);
    order(this.checkUsable(), START, this.id, timeoutMs, repeatMs);
    this.callback = this.core.inContext(callback);
    if (repeatMs !== this.repeatMs) this.intervalMs = Math.ceil(repeatMs);
    return this;
  }

  stop(): this {
    if (!this.closing) order(this.core.id, STOP, this.id, 0, 0);
    return this;
  }

  /** Restarts a repeating timer with its interval as the timeout. */
  again(): this {
    const loop = this.checkUsable();
    if (this.callback === undefined) {
      throw codedError(
        'ERR_UVSCOPE_TIMER_NOT_STARTED',
        'again() needs a timer that has been started',
      );
    }
    native.timerAgain(loop, this.id);
    return this;
  }
}
