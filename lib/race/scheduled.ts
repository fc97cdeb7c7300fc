// In the child: notices the timers and immediates that the script schedules, by whatever API.
import { createHook } from 'node:async_hooks';
import { epochNs, nowNs } from '../loop/clock';
import { host } from '../loop/host';

/** The fields of Node's `Timeout` and `Immediate` that have been the same from 18 to 26. */
export interface Scheduled {
  /** Once it is cleared or has finished. */
  _destroyed: boolean;
}

export interface Timeout extends Scheduled {
  /** On the loop's clock, less a base. It is set just after the timer is announced. */
  _idleStart: number;
  _idleTimeout: number;
}

/** What `_idleStart` lacks of the loop's clock. The probe must be attached. */
export function measureTimerBase(): number {
  const timer = setTimeout(() => {}, 2 ** 31 - 1);
  const base = host.nowMs - (timer as unknown as Timeout)._idleStart;
  clearTimeout(timer);
  return base;
}

export interface ScheduleHooks {
  timeout(timeout: Timeout, asyncId: number): void;
  immediate?(immediate: Scheduled, asyncId: number): void;
  /** Before any callback, with the id that it was scheduled under. */
  before?(asyncId: number): void;
}

export function onScheduled({ timeout, immediate, before }: ScheduleHooks): void {
  createHook({
    init(asyncId: number, type: string, _trigger: number, resource: object): void {
      if (type === 'Timeout') timeout(resource as Timeout, asyncId);
      else if (type === 'Immediate') immediate?.(resource as Scheduled, asyncId);
    },
    ...(before && { before }),
  }).enable();
}

/** Taken now, in case the script fakes its timers. */
export const { nextTick } = process;

const EPOCH_MS = Number(epochNs()) / 1e6;

/** The true time, on the clock that the loop's is a reading of. */
export function nowMs(): number {
  return EPOCH_MS + nowNs() / 1e6;
}

/** The loop's clock counts whole milliseconds, and may be a coarse one that lags by another. */
export const CLOCK_MARGIN_MS = 2;
