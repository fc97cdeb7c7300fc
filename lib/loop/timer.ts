import { codedError } from '../common/errors';
import { checkFunction, checkMs } from '../common/validate';
import { addon } from './addon';
import type { Core } from './core';
import { type Callback, StoppableHandle } from './handle';
import { ENUMS } from './layout';

/** A `uv_timer_t`. Its clock counts whole milliseconds, so fractions are rounded up. */
export class Timer extends StoppableHandle {
  #repeatMs = 0;

  /** @internal */
  constructor(core: Core) {
    super(core, ENUMS.HandleKind.timer);
  }

  get type(): 'timer' {
    return 'timer';
  }

  /** The interval, or 0. A change takes effect after the next firing. */
  get repeatMs(): number {
    return this.#repeatMs;
  }

  set repeatMs(repeatMs: number) {
    checkMs('repeatMs', repeatMs);
    addon.setRepeat(this.checkUsable(), this.id, repeatMs);
    this.#repeatMs = Math.ceil(repeatMs);
  }

  /** By the loop's cached clock. 0 if it is due or not active. */
  get dueInMs(): number {
    return this.closing ? 0 : addon.dueInMs(this.core.id, this.id);
  }

  /** Replaces any earlier start. */
  start(callback: Callback, timeoutMs: number, repeatMs: number = 0): this {
    checkFunction('callback', callback);
    checkMs('timeoutMs', timeoutMs);
    checkMs('repeatMs', repeatMs);
    addon.startTimer(this.checkUsable(), this.id, timeoutMs, repeatMs);
    this.callback = this.core.inContext(callback);
    this.#repeatMs = Math.ceil(repeatMs);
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
    addon.timerAgain(loop, this.id);
    return this;
  }
}
