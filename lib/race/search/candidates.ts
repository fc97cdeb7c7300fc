// Reads a run for the changes that could give another order, and ranks them: 0 is the likeliest.
import { countUp } from '../../common/count';
import { type Change, isScheduled, type LoopEvent } from '../../inside/holds/events';
import type { Log } from './run';

export interface Candidate {
  change: Change;
  rank: number;
  event: LoopEvent;
  /** Whether it only makes its event later, with nothing known to overtake it. */
  alone?: boolean;
}

type Offer = (way: Change['way'], rank: number, more?: Partial<Change>, alone?: boolean) => void;

const LOOKAHEAD = 50;

/** The I/O that was already awaited when an event came, and that came by itself within `limitMs` of it. */
function laterInput(events: LoopEvent[], index: number, limitMs: number): LoopEvent[] {
  const { timeMs } = events[index] as LoopEvent;
  return events
    .slice(index + 1, index + 1 + LOOKAHEAD)
    .filter((each) => !isScheduled(each.subject) && each.subject.kind !== 'close')
    .filter((each) => each.madeMs < timeMs && each.timeMs - timeMs < limitMs);
}

/** Time enough for all of `input` to come after `event`, on a machine that is slower by half. */
function timeFor(input: LoopEvent[], event: LoopEvent): number {
  return Math.ceil(1.5 * ((input.at(-1) ?? event).timeMs - event.timeMs));
}

function offerHolds(event: LoopEvent, input: LoopEvent[], offer: Offer): void {
  const { timers, work, channels } = event.rivals;
  const likely = timers.length > 0 || work || input.length > 0;
  if (!likely && !channels && !event.overlapped) return;
  const [rank, ms] = [likely ? 0 : 1.5, timeFor(input, event)];
  offer('late', rank, { ms });
  // Only these jobs touch anything that others can see.
  if (/^(FSREQ|FILEHANDLE)/.test(event.subject.resource)) offer('start', rank + 0.5, { ms });
}

function offerPauses(event: LoopEvent, input: LoopEvent[], offer: Offer): void {
  const { contested, rivals } = event;
  const { kind } = event.subject;
  const timers =
    kind === 'timer' ? rivals.timers.filter(({ dueInMs }) => dueInMs > 0) : rivals.timers;
  if (kind === 'timer' || contested) {
    for (const timer of timers) {
      const rank = timer === timers.at(-1) ? 0.25 : 2;
      offer('timers', rank, { until: timer.name, ms: Math.max(0, timer.dueInMs) });
    }
  }
  if (kind === 'timer' && contested) offer('skip', 0);
  if (input.length > 0) offer('poll', 0.75, { ms: timeFor(input, event) + 20 });
}

/**
 * Node has a list of timers for each duration, and runs a whole list in the turn of its oldest. So
 * a timer that a slow callback adds to an overdue list can beat a shorter one.
 */
function offerSlowCallback({ rivals }: LoopEvent, next: LoopEvent | undefined, offer: Offer): void {
  const isNew = (name: string): boolean => !rivals.timers.some((each) => each.name === name);
  const made = next?.rivals.timers.filter(({ name }) => isNew(name) && !name.includes('=')) ?? [];
  for (const { durationMs } of made) {
    const older = rivals.timers.find((each) => each.durationMs === durationMs);
    const isShorter = (each: { durationMs: number }): boolean =>
      each.durationMs > 0 && each.durationMs < durationMs;
    if (older && next && [next, ...made].some(isShorter))
      offer('slow', 1, { until: older.name, ms: durationMs });
  }
}

/** The longest that any other thread was seen to wait for a timer. */
function longestWaitMs(log: Log, besides: LoopEvent[], maxDelayMs: number): number {
  const waitsOf = ({ durationMs, rivals }: LoopEvent): number[] => [
    durationMs,
    rivals.timers.at(-1)?.dueInMs ?? 0,
  ];
  const waits = log.threads.flatMap((events) =>
    events === besides ? [] : events.slice(0, LOOKAHEAD).flatMap(waitsOf),
  );
  return Math.ceil(waits.reduce((most, ms) => (ms <= maxDelayMs ? Math.max(most, ms) : most), 0));
}

export function candidatesIn(log: Log, maxDelayMs: number): Candidate[] {
  const candidates: Candidate[] = [];
  /** How many like each have been seen. The hundredth turn of a loop says little that is new. */
  const seen = new Map<string, number>();
  for (const events of log.threads) {
    for (const [index, event] of events.entries()) {
      const offer: Offer = (way, rank, more, alone = false) => {
        const key = `${way} ${rank} ${event.group} ${event.rivals.signature}`;
        const change = { way, event: event.name, ms: 0, until: '', ...more };
        candidates.push({ change, rank: rank + 1.2 * Math.log2(countUp(seen, key)), event, alone });
      };
      const input = laterInput(events, index, maxDelayMs);
      if (event.holdable) offerHolds(event, input, offer);
      if (isScheduled(event.subject)) offerPauses(event, input, offer);
      if (event.subject.kind !== 'close') offerSlowCallback(event, events[index + 1], offer);
      if (event.subject.kind === 'timer') {
        // A program may read the clock, and take a timer to be punctual.
        const ms = Math.ceil(Math.min(maxDelayMs / 2, 4 * event.durationMs));
        if (event.durationMs >= 5 && countUp(seen, event.group) <= 2)
          offer('timers', 2.5, { ms }, true);
      }
      if (event.subject.kind === 'thread' && events !== log.threads[0]) {
        const ms = longestWaitMs(log, events, maxDelayMs);
        if (ms > 0) offer('boot', 1, { ms }, true);
      }
    }
  }
  return candidates;
}
