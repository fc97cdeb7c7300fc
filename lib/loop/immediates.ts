import { checkFunction } from '../common/validate';
import type { Core } from './core';
import type { Cancellable } from './dispose';
import { Check } from './handles/check';
import type { Callback } from './handles/handle';
import { Idle } from './handles/idle';
import { JobQueue } from './jobs';

/**
 * As in Node, one check handle runs the immediates in order, and an idle handle keeps the loop alive
 * and poll awake while there are any. One that is added by an immediate waits for the next pass.
 */
export class Immediates extends JobQueue {
  readonly #idle: Idle;

  constructor(core: Core) {
    super(core);
    this.#idle = new Idle(core).makeInternal();
    const check = new Check(core, true).makeInternal();
    check.unref().start(() => this.runNext());
  }

  override add(callback: Callback): Cancellable {
    checkFunction('callback', callback);
    this.core.checkOpen();
    if (this.count === 0) this.#idle.start(doNothing);
    return super.add(callback);
  }

  protected onEmpty(): void {
    this.#idle.stop();
  }
}

function doNothing(): void {}
