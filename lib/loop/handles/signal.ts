import { constants } from 'node:os';
import { argumentError, checkStatus, type Reasons } from '../../common/errors';
import { checkFunction } from '../../common/validate';
import { addon } from '../addon';
import type { Core } from '../core';
import { SystemHandle, type Verb } from './handle';

const native = addon as unknown as {
  signalInit: Verb<[], number>;
  signalStart: Verb<[number: number], number>;
  signalStop: Verb;
};

export type SignalCallback = (signal: NodeJS.Signals) => void;

/** A fault would come again for ever if a handler returned, and V8 needs the last for its profiler. */
const RESERVED = ['SIGSEGV', 'SIGBUS', 'SIGFPE', 'SIGILL', 'SIGPROF'];

const REASONS: Reasons = { EINVAL: 'SIGKILL and SIGSTOP cannot be caught' };

function numberOf(signal: NodeJS.Signals): number {
  if (typeof signal !== 'string')
    throw argumentError('type', 'signal', "a name, such as 'SIGUSR2'", signal);
  if (Object.hasOwn(constants.signals, signal) && !RESERVED.includes(signal))
    return constants.signals[signal];
  throw argumentError(
    'value',
    'signal',
    `the name of a signal other than ${RESERVED.join(', ')}`,
    signal,
  );
}

/** A `uv_signal_t`. While it is active, the signal does not have its default effect. */
export class Signal extends SystemHandle {
  /** @internal */
  constructor(core: Core) {
    super(core);
    this.checkOpened(native.signalInit(core.id, this.id));
  }

  get type(): 'signal' {
    return 'signal';
  }

  /** Calls back from poll, once for each time that the process gets `signal`. It replaces any earlier start. */
  start(signal: NodeJS.Signals, callback: SignalCallback): this {
    const number = numberOf(signal);
    checkFunction('callback', callback);
    checkStatus(
      native.signalStart(this.checkUsable(), this.id, number),
      'uv_signal_start',
      REASONS,
    );
    this.callback = this.core.inContext(() => callback(signal));
    return this;
  }

  stop(): this {
    if (!this.closing) native.signalStop(this.core.id, this.id);
    return this;
  }
}
