import { checkStatus, codedError, type Reasons } from '../../common/errors';
import { checkFunction } from '../../common/validate';
import { addon } from '../addon';
import type { Core } from '../core';
import { dispose } from '../dispose';
import { carryOut } from '../orders';

export type Callback = () => void;
export type HandleType = 'timer' | 'idle' | 'prepare' | 'check' | 'async' | 'poll' | 'signal';

/** A verb of the addon's, which takes the numbers of a loop and a handle. */
export type Verb<Args extends unknown[] = [], Result = void> = (
  loop: number,
  id: number,
  ...args: Args
) => Result;

const [CLOSING, UNREF, INTERNAL] = [1, 2, 4];
const FLAG_BITS = 3;

/**
 * A libuv handle on a private loop. It lives until its close callback.
 *
 * A program may make millions, so it has few fields, and they are assigned rather than defined.
 */
export abstract class Handle implements Disposable {
  /** @internal */
  declare protected readonly core: Core;
  /** @internal The callback of its events, and from `close()` on, its close callback. */
  declare protected callback: ((...args: never[]) => unknown) | undefined;
  /** @internal Its number, above its flags. */
  declare private state: number;

  /** @internal The kind's own constructor must then open it in the addon. */
  constructor(core: Core) {
    core.checkOpen();
    this.core = core;
    this.callback = undefined;
    this.state = core.add(this) << FLAG_BITS;
  }

  /** @internal */
  protected get id(): number {
    return this.state >>> FLAG_BITS;
  }

  abstract get type(): HandleType;

  /** Whether it is started, as `uv_is_active` says. */
  get active(): boolean {
    return !this.closing && addon.isActive(this.core.id, this.id);
  }

  /** Whether it is closing or closed. */
  get closing(): boolean {
    return (this.state & CLOSING) !== 0 || this.core.closed;
  }

  /** @internal Whether the loop uses it for its own `setImmediate`. */
  get internal(): boolean {
    return (this.state & INTERNAL) !== 0;
  }

  /** Lets it keep the loop alive while it is active. */
  ref(): this {
    return this.setRef(true);
  }

  unref(): this {
    return this.setRef(false);
  }

  hasRef(): boolean {
    return (this.state & UNREF) === 0;
  }

  /** Stops it, and calls `callback` in the next close phase. A second call does nothing. */
  close(callback?: Callback): void {
    if (callback !== undefined) checkFunction('callback', callback);
    if (this.closing) return;
    this.state |= CLOSING;
    this.callback = callback && this.core.inContext(callback);
    this.core.closeHandle(this.id, callback !== undefined);
  }

  [dispose](): void {
    this.close();
  }

  /** @internal */
  makeInternal(): this {
    this.state |= INTERNAL;
    return this;
  }

  /** @internal */
  fire(_a?: never, _b?: never): unknown {
    const { callback } = this;
    // libuv has already chosen a handle when a listener to its phase's entry closes it.
    return (this.state & CLOSING) !== 0 ? undefined : callback?.();
  }

  /** @internal */
  finish(): void {
    const { callback } = this;
    this.callback = undefined;
    if ((this.state & CLOSING) !== 0) callback?.();
  }

  /** @internal Throws if the addon could not open it. */
  protected checkOpened(status: number, reasons?: Reasons): void {
    if (status < 0) this.core.release(this.id);
    checkStatus(status, `uv_${this.type}_init`, reasons);
  }

  /** @internal Returns the loop's number. */
  protected checkUsable(): number {
    const loop = this.core.checkOpen();
    if ((this.state & CLOSING) === 0) return loop;
    throw codedError('ERR_UVSCOPE_HANDLE_CLOSING', `The ${this.type} handle is closing or closed`);
  }

  /** @internal */
  private setRef(ref: boolean): this {
    this.state = ref ? this.state & ~UNREF : this.state | UNREF;
    if (!this.closing) addon.setRef(this.core.id, this.id, ref);
    return this;
  }
}

/** A handle that holds something which others can see, and so lets go of it before `close()` returns. */
export abstract class SystemHandle extends Handle {
  override close(callback?: Callback): void {
    super.close(callback);
    if (!this.core.closed) carryOut(this.core.id);
  }
}
