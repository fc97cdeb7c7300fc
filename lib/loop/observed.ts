import type { Monitor } from './monitor';
import type { Phase, Position } from './phase';
import { type Recording, type RecordOptions, record } from './recording';
import type { PhaseListener, Subscription, Watchers } from './watchers';

/** A loop that the probe watches: `host`, or any `Loop`. */
export abstract class ObservedLoop {
  /** The phase and iteration that the loop is in now. */
  abstract where(): Position;

  /** @internal The loop's watchers, ready for another. */
  abstract watch(): Watchers;

  /** Calls `listener` as libuv enters each phase, or one phase, before that phase's callbacks. */
  onPhase(listener: PhaseListener): Subscription;
  onPhase(phase: Phase, listener: PhaseListener): Subscription;
  onPhase(first: Phase | PhaseListener, second?: PhaseListener): Subscription {
    return this.watch().subscribe(first, second);
  }

  /** Keeps a histogram of each phase's durations, in fixed memory and without calling JavaScript. */
  abstract monitor(): Monitor;

  /** Writes phase entries into a bounded buffer, without calling JavaScript. */
  record(options?: RecordOptions): Recording {
    return record(this.watch(), options);
  }
}
