// In the child: notices the timers and immediates that the script schedules, by whatever API.
import { createHook } from 'node:async_hooks';
import type { Scheduled, Timeout } from '../inside/resources';
import { nextTick } from '../loop/host';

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

/** Runs `action` after the main script and the ticks and promise jobs that follow from it. */
export function afterMain(action: () => void, rounds: number = 3): void {
  nextTick(() => (rounds === 0 ? action() : queueMicrotask(() => afterMain(action, rounds - 1))));
}
