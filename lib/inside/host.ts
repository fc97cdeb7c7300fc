import { checkFunction } from '../common/validate';
import { originNs } from '../loop/clock';
import { type HostLoop, host as hostLoop, throwUncaught } from '../loop/host';
import { asOwnWork } from '../loop/own-work';
import { type Position, unpack } from '../loop/phase';
import type { Subscription } from '../loop/watchers';
import type { KeptAlive } from './alive';
import type { Running } from './callbacks';
import type { Origin } from './origins';
import type { StallListener, StallOptions } from './stalls/on-stall';

/** A callback or a tick that is about to run. */
export interface CallbackStart extends Origin, Position {
  /** Counts from the origin of `performance.now()`. */
  timeNs: number;
  /** Whether it is run by a `uv_run` that another addon has nested, as deasync does. */
  nested: boolean;
}

export type CallbackListener = (callback: CallbackStart) => void;

/** This thread's own loop. */
export interface Host extends HostLoop {
  /**
   * Calls `listener` before each callback and tick. Promise jobs belong to the callback that they
   * follow. Its exception is an uncaught exception, and what it schedules is not reported.
   */
  onCallback(listener: CallbackListener): Subscription;
  /** What keeps the loop alive now. Sites are known for what was made during an `onCallback`. */
  keptAlive(): KeptAlive[];
  /**
   * Calls `listener` soon after each stall, with its cause and the functions that were running.
   * Starting takes a while on a large heap, so subscribe early, and leave it on.
   */
  onStall<Store>(listener: StallListener<Store>, options?: StallOptions<Store>): Subscription;
}

// The modules that do the work are loaded on first use, so that a program pays only if it asks.
function onCallback(listener: CallbackListener): Subscription {
  checkFunction('listener', listener);
  const { watchCallbacks } = require('./callbacks') as typeof import('./callbacks');
  const { quietly } = require('./origins') as typeof import('./origins');
  const watchers = hostLoop.watch();
  const fromNs = originNs();
  let stopped = false;
  const before = ({ origin, position, timeNs, nestedRuns }: Running): void => {
    // Node goes on calling a hook that an earlier one has disabled, until it has called them all.
    if (origin.quiet || stopped) return;
    const { resource, api, site } = origin;
    const { phase, iteration } = unpack(position);
    const nested = nestedRuns > 0;
    quietly(() => {
      try {
        listener({ resource, api, site, phase, iteration, timeNs: timeNs - fromNs, nested });
      } catch (error) {
        throwUncaught(error); // from a hook, it would end the process whatever its handlers
      }
    });
  };
  const stop = watchCallbacks({ before });
  return watchers.adopt(() => {
    stopped = true;
    stop();
  });
}

function keptAlive(): KeptAlive[] {
  return (require('./kept-alive') as typeof import('./kept-alive')).keptAlive();
}

function onStall<Store>(
  listener: StallListener<Store>,
  options?: StallOptions<Store>,
): Subscription {
  return asOwnWork(() =>
    (require('./stalls/on-stall') as typeof import('./stalls/on-stall')).onStall(
      hostLoop,
      listener,
      options,
    ),
  );
}

export const host: Host = Object.assign(hostLoop, { onCallback, keptAlive, onStall });
