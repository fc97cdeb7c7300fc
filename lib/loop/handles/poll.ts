import { argumentError, type Reasons, systemError } from '../../common/errors';
import { checkChoice, checkFunction, checkInteger } from '../../common/validate';
import { addon } from '../addon';
import type { Core } from '../core';
import { SystemHandle, type Verb } from './handle';

const native = addon as unknown as {
  pollInit: Verb<[fd: number], number>;
  pollStart: Verb<[events: number]>;
  pollStop: Verb;
};

/** In the order of their bits in `uv_poll_event`. */
const EVENTS = ['readable', 'writable', 'disconnect', 'prioritized'] as const;
export type PollEvent = (typeof EVENTS)[number];

/** After an error the handle is stopped, and `events` is empty. */
export type PollCallback = (error: NodeJS.ErrnoException | null, events: PollEvent[]) => void;

const REASONS: Reasons = {
  EPERM: 'Only a pipe, a socket or a terminal can be polled. For a file, use readFile()',
  ELOOP: "An event loop's descriptor cannot be polled",
};

/** A `uv_poll_t`. It holds a duplicate of its descriptor until it is closed. */
export class Poll extends SystemHandle {
  /** @internal */
  constructor(core: Core, fd: number) {
    checkInteger('fd', fd, 0, 2 ** 31 - 1);
    super(core);
    this.checkOpened(native.pollInit(core.id, this.id, fd), REASONS);
  }

  get type(): 'poll' {
    return 'poll';
  }

  /** Calls back in every poll in which one of `events` holds. It replaces any earlier start. */
  start(events: readonly PollEvent[], callback: PollCallback): this {
    if (!Array.isArray(events))
      throw argumentError('type', 'events', "an array, such as ['readable']", events);
    let mask = 0;
    for (const event of events) mask |= 1 << checkChoice('each of events', event, EVENTS);
    checkFunction('callback', callback);
    native.pollStart(this.checkUsable(), this.id, mask);
    this.callback = this.core.inContext(callback);
    return this;
  }

  stop(): this {
    if (!this.closing) native.pollStop(this.core.id, this.id);
    return this;
  }

  /** @internal */
  override fire(status: number = 0, mask: number = 0): void {
    const callback = this.callback as PollCallback;
    const events = EVENTS.filter((_, bit) => mask & (1 << bit));
    if (!this.closing) callback(status < 0 ? systemError(status, 'poll') : null, events);
  }
}
