// What a trace is made of. Times count from the first Node's `performance.now()` origin.
import type { ThreadId } from '../common/thread';
import type { Origin } from '../inside/origins';
import type { Site } from '../inside/sites';
import type { PhaseEntry, Position } from '../loop/phase';
import type { TraceLine } from './lines';

export interface TraceEntry extends PhaseEntry, ThreadId {
  /** How long the loop slept since its entry before, which was then the entry to poll. */
  sleptNs: number;
}

export interface TraceOrigin extends Origin {
  /** The line of a dependency's that called Node, if one did. */
  dependency: Site | null;
}

/** A callback or a tick, with the promise jobs that followed it. */
export interface TraceCallback extends TraceOrigin, Position, ThreadId {
  /** Unique in the trace. */
  id: number;
  timeNs: number;
  /** If it has not finished, how long it has run so far. */
  durationNs: number;
  /** False while it is running, and so for one in which the run ended. */
  finished: boolean;
  /** The callback in which it was scheduled, or `null` if that was the script itself. */
  scheduledBy: number | null;
  /** For a timer, how long after its deadline it began. */
  lateNs: number | null;
  /** Whether it was run by a `uv_run` that another addon had nested. */
  nested: boolean;
}

export type Queue = 'timers' | 'immediates' | 'ticks' | 'pool' | 'io';

/** A time for which something was waiting in one of the queues. Its position is where it was made. */
export interface TraceWait extends TraceOrigin, Position, ThreadId {
  queue: Queue;
  fromNs: number;
  /** When its callback began, or it was seen to be cancelled or closed. `null` if it outlasted the run. */
  toNs: number | null;
  /** A timer's deadline. */
  dueNs: number | null;
  scheduledBy: number | null;
}

/** A line has `text`, a callback has `api`, and an entry has neither. */
export type TraceEvent = TraceLine | TraceCallback | TraceEntry;

/** Each thread numbers its callbacks from 1, and an id adds this many for each earlier thread. */
export const IDS_PER_THREAD = 1e10;

/** A callback's number within its thread. */
export function callbackNumber(id: number): number {
  return id % IDS_PER_THREAD;
}
