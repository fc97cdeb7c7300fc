import { checkFunction } from '../../common/validate';
import type { Core } from '../core';
import { type Callback, Handle, type Verb } from './handle';

export type PhaseVerb = Verb<[], number>;
export type PhaseVerbs = Record<'init' | 'start' | 'stop', PhaseVerb>;

/** An idle, prepare or check handle. It runs once in each pass, and the newest runs first. */
export abstract class PhaseHandle extends Handle {
  readonly #verbs: PhaseVerbs;

  /** @internal */
  constructor(core: Core, verbs: PhaseVerbs) {
    super(core);
    this.#verbs = verbs;
    this.checkOpened(verbs.init(core.id, this.id));
  }

  /** As in libuv, starting an active handle changes nothing, not even its callback. */
  start(callback: Callback): this {
    checkFunction('callback', callback);
    const loop = this.checkUsable();
    if (this.active) return this;
    this.callback = this.core.inContext(callback);
    this.#verbs.start(loop, this.id);
    return this;
  }

  stop(): this {
    if (!this.closing) this.#verbs.stop(this.core.id, this.id);
    return this;
  }
}
