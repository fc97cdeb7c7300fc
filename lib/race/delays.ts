// In the child: carries out a `v1` token, pausing between phases as a slow or busy machine would.

import { CLOCK_MARGIN_MS, dueNs, type Timeout, timerBaseMs } from '../inside/resources';
import { nowNs } from '../loop/clock';
import { host } from '../loop/host';
import { sleep } from '../loop/system';
import { mix, type Pauses } from './pauses';
import { afterMain, onScheduled } from './scheduled';

/** Called at each of the plan's boundaries. Returns how long to wait, if that is at most `leftMs`. */
type Pause = (leftMs: number) => number;

function untilDeadlines({ skip, amount, choice }: Pauses): Pause {
  timerBaseMs();
  let made = 0;
  let waiting: { timeout: Timeout; skip: number }[] = [];
  onScheduled({
    timeout(timeout: Timeout): void {
      if (choice === 0 || mix(choice, made++) % 2 === 1) waiting.push({ timeout, skip });
    },
  });
  return (leftMs) => {
    let longestMs = 0;
    const now = nowNs();
    for (const each of waiting) {
      if (each.skip-- > 0 || each.timeout._destroyed) continue;
      const delayMs = each.timeout._idleTimeout;
      const dueInMs = (dueNs(each.timeout) - now) / 1e6 + CLOCK_MARGIN_MS;
      // A timer that the budget cannot reach is a watchdog, and is left alone.
      if (dueInMs > leftMs) continue;
      const waitMs = Math.max(0, dueInMs) + delayMs * (amount / 100 - 1);
      longestMs = Math.max(longestMs, Math.min(waitMs, leftMs));
    }
    waiting = waiting.filter((each) => each.skip >= 0);
    return longestMs;
  };
}

function byCount({ kind, skip, amount }: Pauses): Pause {
  let passed = 0;
  return (leftMs) => {
    const index = passed++;
    return index === skip || (kind === 'every' && index > skip) ? Math.min(amount, leftMs) : 0;
  };
}

export function delayBy(plan: Pauses, onFirstPause: () => void): void {
  const watchers = host.watch();
  const pause = plan.kind === 'deadline' ? untilDeadlines(plan) : byCount(plan);
  let leftMs = plan.budgetMs;
  const atBoundary = (): void => {
    const waitMs = pause(leftMs);
    if (waitMs > 0 && leftMs === plan.budgetMs) onFirstPause();
    leftMs -= waitMs;
    if (waitMs > 0) sleep(waitMs);
  };
  // Since 1.48 libuv has chosen the due timers by the time of the timers entry, so that is too late.
  const entry = plan.boundary === 'timers' ? 'close' : plan.boundary;
  watchers.listen([entry], atBoundary, false);
  if (plan.boundary === 'timers') afterMain(atBoundary);
}
