import { checkFunction, checkMs } from '../common/validate';
import { addon } from './addon';
import type { Core, Target } from './core';
import type { Cancellable } from './dispose';
import type { Callback, Verb } from './handles/handle';
import { JobQueue } from './jobs';
import { ENUMS } from './layout';
import { order, queue } from './orders';

const native = addon as unknown as { timerShare: Verb<[timeoutMs: number], number> };

const { timerInit: INIT, timerStop: STOP, closeQuietly: CLOSE } = ENUMS.Verb;

/** Closing a handle would give the loop a pass that Node's does not make, so this many are reused. */
const MAX_SPARE = 1024;

/** What is not in use. */
interface Spares {
  timers: SharedTimer[];
  /**
   * How many timers are needed depends on the clock. If they shared their numbers with other handles,
   * so would the order of `handles()`, and of the callbacks that `close()` makes.
   */
  ids: number[];
}

/** A `uv_timer_t`, and the timeouts that are due with it. */
class SharedTimer extends JobQueue implements Target {
  readonly id: number;
  readonly #spares: Spares;

  constructor(core: Core, spares: Spares) {
    super(core);
    this.#spares = spares;
    this.id = spares.ids.pop() ?? core.targets.length;
    core.set(this.id, this);
    queue(core.id, INIT, this.id, 0, 0);
  }

  fire(): boolean {
    return this.runNext();
  }

  finish(): void {}

  protected onEmpty(): void {
    const { core, id } = this;
    if (core.closed) return;
    const { timers, ids } = this.#spares;
    if (timers.length < MAX_SPARE) {
      order(core.id, STOP, id, 0, 0);
      timers.push(this);
    } else {
      order(core.id, CLOSE, id, 0, 0);
      core.set(id, undefined);
      ids.push(id);
    }
  }
}

/**
 * As in Node, a timeout reads the clock afresh and lasts at least 1 ms. Those that libuv would run
 * one straight after another share a handle.
 */
export class Timeouts {
  readonly #core: Core;
  readonly #spares: Spares = { timers: [], ids: [] };

  constructor(core: Core) {
    this.#core = core;
  }

  add(callback: Callback, ms: number): Cancellable {
    checkFunction('callback', callback);
    checkMs('ms', ms);
    const core = this.#core;
    const loop = core.checkOpen();
    const { timers } = this.#spares;
    if (timers.length === 0) timers.push(new SharedTimer(core, this.#spares));
    const offered = (timers[timers.length - 1] as SharedTimer).id;
    const id = native.timerShare(loop, offered, Math.max(1, Math.trunc(ms)));
    if (id === offered) timers.pop();
    return (core.targets[id] as SharedTimer).add(callback);
  }
}
