import { checkStatus, codedError } from '../common/errors';
import { checkFunction } from '../common/validate';
import { addon } from './addon';
import type { Core } from './core';
import { dispose } from './dispose';
import { ENUMS } from './layout';

export type Callback = () => void;
export type HandleType = 'timer' | 'idle' | 'prepare' | 'check' | 'async';

/** A libuv handle on a private loop. It lives until its close callback. */
export abstract class Handle implements Disposable {
  /** @internal Whether the loop uses it for its own `setTimeout` or `setImmediate`. */
  internal: boolean = false;
  /** @internal */
  protected readonly core: Core;
  /** @internal */
  protected readonly id: number;
  /** @internal The callback of its events, and from `close()` on, its close callback. */
  protected callback: Callback | undefined;
  #closing = false;
  #ref = true;

  /** @internal */
  constructor(core: Core, kind: number) {
    const loop = core.checkOpen();
    this.core = core;
    this.id = core.add(this);
    const status = addon.openHandle(loop, this.id, kind);
    if (status < 0) core.release(this.id);
    checkStatus(status, 'uv_handle_init');
  }

  abstract get type(): HandleType;

  /** Whether it is started, as `uv_is_active` says. */
  get active(): boolean {
    return !this.closing && addon.isActive(this.core.id, this.id);
  }

  /** Whether it is closing or closed. */
  get closing(): boolean {
    return this.#closing || this.core.closed;
  }

  /** Lets it keep the loop alive while it is active. */
  ref(): this {
    return this.#setRef(true);
  }

  unref(): this {
    return this.#setRef(false);
  }

  hasRef(): boolean {
    return this.#ref;
  }

  /** Stops it, and calls `callback` in the next close phase. A second call does nothing. */
  close(callback?: Callback): void {
    if (callback !== undefined) checkFunction('callback', callback);
    if (this.closing) return;
    this.#closing = true;
    this.callback = callback && this.core.inContext(callback);
    this.core.closeHandle(this.id, callback !== undefined);
  }

  [dispose](): void {
    this.close();
  }

  /** @internal */
  fire(): unknown {
    const { callback } = this;
    // libuv has already chosen a timer when a listener to the timers entry closes it.
    return this.#closing ? undefined : callback?.();
  }

  /** @internal */
  finish(): void {
    const { callback } = this;
    this.callback = undefined;
    if (this.#closing) callback?.();
  }

  /** @internal Returns the loop's number. */
  protected checkUsable(): number {
    const loop = this.core.checkOpen();
    if (!this.#closing) return loop;
    throw codedError('ERR_UVSCOPE_HANDLE_CLOSING', `The ${this.type} handle is closing or closed`);
  }

  #setRef(ref: boolean): this {
    this.#ref = ref;
    if (!this.closing) addon.setRef(this.core.id, this.id, ref);
    return this;
  }
}

/** A handle that can be started and stopped. */
export abstract class StoppableHandle extends Handle {
  stop(): this {
    if (!this.closing) addon.stopHandle(this.core.id, this.id);
    return this;
  }
}

/** An idle, prepare or check handle. It runs once in each pass, and the newest runs first. */
export class PhaseHandle<Type extends 'idle' | 'prepare' | 'check'> extends StoppableHandle {
  readonly #type: Type;

  /** @internal */
  constructor(core: Core, type: Type, kind: number = ENUMS.HandleKind[type]) {
    super(core, kind);
    this.#type = type;
  }

  get type(): Type {
    return this.#type;
  }

  /** As in libuv, starting an active handle changes nothing, not even its callback. */
  start(callback: Callback): this {
    checkFunction('callback', callback);
    const loop = this.checkUsable();
    if (this.active) return this;
    this.callback = this.core.inContext(callback);
    addon.startHandle(loop, this.id);
    return this;
  }
}

export type Idle = PhaseHandle<'idle'>;
export type Prepare = PhaseHandle<'prepare'>;
export type Check = PhaseHandle<'check'>;

/** Wakes poll and calls back from it. It is active until it is closed. */
export class Async extends Handle {
  /** @internal */
  constructor(core: Core, callback: Callback) {
    checkFunction('callback', callback);
    super(core, ENUMS.HandleKind.async);
    this.callback = core.inContext(callback);
  }

  get type(): 'async' {
    return 'async';
  }

  /** Sends that come before the callback are merged into one. */
  send(): this {
    addon.startHandle(this.checkUsable(), this.id);
    return this;
  }
}
