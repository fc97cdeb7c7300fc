// Says which events changed places, from the smallest change that gives an outcome.
import {
  type Change,
  isHold,
  isScheduled,
  type LoopEvent,
  type Subject,
} from '../../inside/holds/events';
import type { Attempt, Log } from './run';

export interface Swap {
  held: Subject;
  /** Those whose order with `held` changed, likeliest cause first. With none, it was only late. */
  overtakenBy: Subject[];
  /** Whether it was the beginning of a pool job's work that was late, and not only its callback. */
  beforeStart: boolean;
}

const MAX_OVERTAKERS = 10;

export interface Found {
  changes: Change[];
  log: Log;
}

/** Drops the first of a pair if it is not needed, and ends a hold after as few events as will do. */
async function shrink(found: Found, attempt: Attempt): Promise<Found> {
  let best = found;
  const tryOut = async (changes: Change[]): Promise<boolean> => {
    const log = await attempt(changes);
    if (log) best = { changes, log };
    return log !== undefined;
  };
  if (found.changes.length > 1) await tryOut(found.changes.slice(1));
  const [last, others] = [best.changes.at(-1) as Change, best.changes.slice(0, -1)];
  const ends = isHold(last) ? suspects(last, best.log.overtakers(last.event)) : [];
  for (let [low, high] = [0, ends.length - 1]; low < high; ) {
    const middle = (low + high) >> 1;
    const until = (ends[middle] as LoopEvent).name;
    if (await tryOut([...others, { ...last, until }])) high = middle;
    else low = middle + 1;
  }
  return best;
}

/** What spoils the work of a job that starts late is most often another job's work. */
function suspects({ way }: Change, overtakers: LoopEvent[]): LoopEvent[] {
  const jobs = overtakers.filter(({ subject }) => subject.kind === 'job');
  return way === 'start' && jobs.length > 0 ? jobs : overtakers;
}

/** What overtook the shortest hold that will do, likeliest cause first. That is mostly the latest. */
function overtakersOfHold(change: Change, held: Subject, log: Log): LoopEvent[] {
  const latestFirst = log.overtakers(change.event).reverse();
  const likely = suspects(
    change,
    latestFirst.filter(({ subject }) => subject.kind !== 'close'),
  );
  const end = likely.findIndex(({ name }) => name === change.until);
  // A timer that ended the hold is the cause, unless it started something of the held event's own kind.
  const timer = likely[end] && isScheduled(likely[end].subject) ? [likely[end]] : [];
  const alike = likely
    .slice(0, timer.length * end)
    .filter(({ subject }) => subject.kind === held.kind);
  return [...alike, ...timer, ...likely, ...latestFirst];
}

/** Under a pause: the first event from the paused one on that lost its place, and those that took it. */
function overtakenInPause({ event, until }: Change, undisturbed: Log, log: Log): LoopEvent[] {
  const usual = undisturbed.threadWith(event);
  const from = usual.findIndex(({ name }) => name === event);
  const earlier = new Set(usual.slice(0, from).map(({ name }) => name));
  // If it never came, its thread is known by its start.
  const order = [event, usual[0]?.name ?? '']
    .map((name) => log.threadWith(name))
    .reduce((found, other) => (found.length > 0 ? found : other))
    .filter(({ name }) => !earlier.has(name));
  const index = usual.slice(from).findIndex(({ name }, i) => order[i]?.name !== name);
  const first = order[index];
  if (from < 0 || !first) return [];
  // Of those that it passed, the likeliest to matter is one that the paused event itself led to.
  const passed = usual.slice(
    from + index,
    Math.max(
      from + index + 1,
      usual.findIndex(({ name }) => name === first.name),
    ),
  );
  const follows = ({ name, madeMs }: LoopEvent): boolean =>
    name === event || madeMs >= (usual[from] as LoopEvent).timeMs;
  // Close callbacks come in reverse order.
  const closed = passed.findLast(({ subject }) => subject.kind === 'close');
  const held = passed.find(follows) ?? closed ?? (passed[0] as LoopEvent);
  const rest = order.slice(index);
  const cameAt = rest.findIndex(({ name }) => name === held.name);
  const overtakers =
    cameAt < 0 ? rest.filter(({ pass }) => pass === first.pass) : rest.slice(0, cameAt);
  return [held, ...overtakers.filter(({ name }) => name === until), ...overtakers.reverse()];
}

export async function explain(
  found: Found,
  undisturbed: Log,
  attempt: Attempt,
): Promise<Swap | null> {
  const { changes, log } = await shrink(found, attempt);
  const change = changes.findLast(isHold) ?? (changes[0] as Change);
  const subjects = (events: LoopEvent[]): Subject[] => events.map(({ subject }) => subject);
  const changed = log.applied.get(change.event);
  if (!changed) return null;
  const [held = changed, ...others] = isHold(change)
    ? [changed, ...subjects(overtakersOfHold(change, changed, log))]
    : subjects(change.way === 'boot' ? [] : overtakenInPause(change, undisturbed, log));
  const distinct = new Map(others.map((each) => [JSON.stringify(each), each]));
  const overtakenBy = [...distinct.values()].slice(0, MAX_OVERTAKERS);
  return { held, overtakenBy, beforeStart: change.way === 'start' };
}
