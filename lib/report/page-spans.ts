// Turns one thread's phase entries into spans.
import type { Place, Position } from '../loop/phase';
import type { Span } from '../profile/collector';

/** A moment at which the thread was seen in a place: a phase entry, a callback or a printed line. */
interface Sighting extends Position {
  timeNs: number;
  durationNs?: number;
}

export interface ThreadEvents {
  /** Both are in order of time. `sleptNs` is the sleep since the entry before. */
  entries: (Sighting & { sleptNs: number })[];
  sightings: Sighting[];
  /** When the thread is first known to have been running, if that is before the events above. */
  startNs: number | undefined;
  /** Where it was before its first entry. If that is `unknown`, what it did then may tell. */
  startPlace: Place;
  /** When it ended, if that is known, and whether its loop had run out of work by then. */
  end: { timeNs: number; drained: boolean } | undefined;
  /** Whether later entries were dropped, so that nothing is known after the last. */
  cutShort: boolean;
}

/** One visit to a place, and the part of it in which JavaScript was seen to run. */
interface Visit extends Sighting {
  sleptNs: number;
  busyFromNs: number;
  busyToNs: number;
}

function visitTo({ phase, iteration, timeNs }: Sighting): Visit {
  return { phase, iteration, timeNs, sleptNs: 0, busyFromNs: Infinity, busyToNs: timeNs };
}

/** The visit that was under way before the first entry, if the thread is known to have run then. */
function firstVisit({ entries, sightings, startNs, startPlace }: ThreadEvents): Visit[] {
  const enteredNs = entries[0]?.timeNs ?? Infinity;
  const seen = sightings[0] && sightings[0].timeNs < enteredNs ? sightings[0] : undefined;
  const timeNs = Math.min(startNs ?? Infinity, seen?.timeNs ?? Infinity);
  const position = startPlace === 'unknown' && seen ? seen : { phase: startPlace, iteration: 0 };
  return timeNs < enteredNs ? [visitTo({ ...position, timeNs })] : [];
}

/** Pending and outside have no entry, so a visit to them begins with the first thing seen there. */
function visitsOf(events: ThreadEvents): Visit[] {
  const { entries, sightings, cutShort } = events;
  const visits = firstVisit(events);
  let entered: Visit | undefined;
  let next = 0;
  const seeUntil = (untilNs: number): void => {
    for (let seen = sightings[next]; seen && seen.timeNs < untilNs; seen = sightings[++next]) {
      const hasNoEntry = seen.phase === 'pending' || seen.phase === 'outside';
      if (hasNoEntry && seen.phase !== visits.at(-1)?.phase) visits.push(visitTo(seen));
      const visit = visits.at(-1) as Visit;
      visit.busyFromNs = Math.min(visit.busyFromNs, seen.timeNs);
      visit.busyToNs = Math.max(visit.busyToNs, seen.timeNs + (seen.durationNs ?? 0));
    }
  };
  for (const entry of entries) {
    seeUntil(entry.timeNs);
    if (entered) entered.sleptNs = entry.sleptNs;
    entered = visitTo(entry);
    visits.push(entered);
  }
  if (!cutShort) seeUntil(Infinity);
  return visits;
}

/** No entry follows a thread's last visit, so its length comes from how the thread ended. */
function lastSpans(visit: Visit, { end, cutShort }: ThreadEvents): Span[] {
  const inLoop = visit.phase !== 'main' && visit.phase !== 'outside';
  const lastsToEnd = end !== undefined && !cutShort && !(end.drained && inLoop);
  const toNs = lastsToEnd ? Math.max(end.timeNs, visit.busyToNs) : visit.busyToNs;
  // Sleep is measured by the next entry. Here it is the time in poll before any callback ran.
  return spansIn({ ...visit, sleptNs: visit.phase === 'poll' ? Infinity : 0 }, toNs);
}

function spansIn({ phase, iteration, timeNs, sleptNs, busyFromNs }: Visit, toNs: number): Span[] {
  const wokeNs = Math.min(timeNs + sleptNs, busyFromNs, toNs);
  const sleep = { phase, iteration, timeNs, durationNs: wokeNs - timeNs, asleep: true };
  const work = { phase, iteration, timeNs: wokeNs, durationNs: toNs - wokeNs, asleep: false };
  if (wokeNs <= timeNs) return [work];
  return wokeNs < toNs ? [sleep, work] : [sleep];
}

export function spansOf(events: ThreadEvents): Span[] {
  return visitsOf(events).flatMap((visit, i, visits) => {
    const next = visits[i + 1];
    return next ? spansIn(visit, next.timeNs) : lastSpans(visit, events);
  });
}
