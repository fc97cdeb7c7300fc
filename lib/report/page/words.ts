// What the page says of a step.
import { duration } from '../units';
import { ASLEEP, type Queue, type TimelinePage } from './data';
import type { Origin, Site, Step, Wait } from './steps';

/** What goes on in each lane. */
export const LESSONS: Record<string, string> = {
  main: 'Node starts, and runs the script from top to bottom. The loop has not begun, so what the script schedules must wait.',
  timers: 'The loop runs each setTimeout and setInterval callback whose deadline has passed.',
  pending:
    'The loop runs I/O callbacks that were put off, such as that of a connection that failed at once.',
  idle: 'The loop runs its idle handles. Node keeps one going while immediates wait, so that poll does not sleep.',
  prepare: 'The loop runs its prepare handles, the last thing before it may sleep.',
  [ASLEEP]:
    'Nothing is ready, so the loop sleeps until I/O arrives, a pool job ends or a timer is due.',
  poll: 'The loop runs the callbacks of the I/O that is ready, and of the pool jobs that have ended.',
  check: 'The loop runs the setImmediate callbacks that were waiting when this phase began.',
  close: 'The loop runs the callbacks of handles that were closed, such as sockets.',
  outside: "The loop is not running. Listeners for 'beforeExit' and 'exit' run here.",
  unknown: 'The phase could not be seen.',
};

export const QUEUE_WORDS: Record<Queue, { name: string; runs: string; joins: string }> = {
  ticks: { name: 'Ticks', runs: 'after this callback', joins: 'queues a tick' },
  timers: { name: 'Timers', runs: 'in timers', joins: 'starts a timer' },
  io: { name: 'I/O', runs: 'mostly in poll', joins: 'starts waiting for I/O' },
  pool: { name: 'Thread pool', runs: 'in poll', joins: 'hands a job to the thread pool' },
  immediates: { name: 'Immediates', runs: 'in check', joins: 'queues an immediate' },
};

export function instant(timeNs: number): string {
  return `${(timeNs / 1e6).toFixed(3)} ms`;
}

export function placeOf(step: Step, { lanes }: TimelinePage): string {
  const { lane, iteration, timeNs, durationNs } = step;
  if (step.type === 'end') return `the end, after iteration ${iteration}, at ${instant(timeNs)}`;
  const name = lanes[lane] === ASLEEP ? 'asleep in poll' : lanes[lane];
  const length = durationNs > 0 ? `, for ${duration(durationNs)}` : '';
  return `${name}, iteration ${iteration}, at ${instant(timeNs)}${length}`;
}

/** Such as "app.js:12". The source panel has the file's whole name. */
export function siteName({ file, line }: Site): string {
  return `${file.name.slice(file.name.lastIndexOf('/') + 1)}:${line}`;
}

export function originName({ api, site }: Origin): string {
  return site ? `${api} at ${siteName(site)}` : api;
}

/** How a timer's deadline stands at a time. It is empty for what has no deadline. */
export function deadline({ dueNs }: Wait, nowNs: number): string {
  if (dueNs === null) return '';
  return dueNs > nowNs ? `due in ${duration(dueNs - nowNs)}` : `due ${duration(nowNs - dueNs)} ago`;
}

export function threadOf({ thread }: Step, { threads }: TimelinePage): string {
  return threads[thread] ?? 'no known thread';
}
