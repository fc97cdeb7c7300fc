import { checkFunction } from '../../common/validate';
import { addon } from '../addon';
import type { Core } from '../core';
import { type Callback, Handle, type Verb } from './handle';

const native = addon as unknown as { asyncInit: Verb<[], number>; asyncSend: Verb };

/** A `uv_async_t`, which wakes poll and calls back from it. It is active until it is closed. */
export class Async extends Handle {
  /** @internal */
  constructor(core: Core, callback: Callback) {
    checkFunction('callback', callback);
    super(core);
    this.checkOpened(native.asyncInit(core.id, this.id));
    this.callback = core.inContext(callback);
  }

  get type(): 'async' {
    return 'async';
  }

  /** Sends that come before the callback are merged into one. */
  send(): this {
    native.asyncSend(this.checkUsable(), this.id);
    return this;
  }
}
