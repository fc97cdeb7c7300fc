// What a steered run is told, and what it reports. It is all plain data.
import type { Origin } from '../origins';

/**
 * `job` is a pool job's end, `read` a descriptor's becoming readable, `exit` the end of a child or a
 * worker, `close` a handle's close callback, and `thread` the start of a thread or a process.
 */
export type EventKind =
  | 'job'
  | 'read'
  | 'connect'
  | 'exit'
  | 'message'
  | 'signal'
  | 'timer'
  | 'immediate'
  | 'close'
  | 'thread';

/** What an event is of. */
export interface Subject extends Origin {
  kind: EventKind;
}

/** What was under way when an event came, and so could have overtaken it. */
export interface Rivals {
  /** The first few and the last of the timers that a delay can reach, soonest first. */
  timers: { name: string; dueInMs: number; durationMs: number }[];
  /** Whether a job, an immediate, a child or a worker was. */
  work: boolean;
  /** Whether a socket, a port or a watcher was open, which may or may not have anything to say. */
  channels: boolean;
  /** The same for the same set of calls, however many times each was made. */
  signature: string;
}

/** A callback of the loop. All that one handle is called for in one pass counts as one. */
export interface LoopEvent {
  /** The same from run to run: see names.ts. */
  name: string;
  /** The name without its occurrence. */
  group: string;
  subject: Subject;
  /** Whether a hold on it gives an order that could really happen. */
  holdable: boolean;
  /** For a timer: whether it beat an immediate by luck. For an immediate: whether timers could beat it. */
  contested: boolean;
  /** When its resource was made, and when it came, on its thread's clock. */
  madeMs: number;
  timeMs: number;
  /** What a timer was set for, and otherwise 0. */
  durationMs: number;
  /** Counts timers passes. */
  pass: number;
  /** Whether other events came between those two times. */
  overlapped: boolean;
  rivals: Rivals;
  /** The names of the events that it overtook while they were held. */
  during: string[];
}

/**
 * Holds: `late` keeps an event back, and `start` keeps a pool job from beginning.
 * Pauses of the thread: `timers` before the timers pass that precedes or runs the event, `poll`
 * before the poll that precedes it, `slow` as it begins and as it returns, and `boot` before a thread's script.
 * With `skip`, the timers are not yet due in the event's pass.
 */
export const WAYS = ['late', 'start', 'timers', 'poll', 'slow', 'boot', 'skip'] as const;

/** A hold with no `until` waits only so many times for a timer that repeats, as one that polls does. */
export const MAX_BEATS = 3;
/** An `until` that is no event's name. */
export const TO_THE_END = 'end';

/** One way in which one event is made late. */
export interface Change {
  way: (typeof WAYS)[number];
  event: string;
  /** A pause's length. For a hold, how long it lasts at least with nothing coming, if anything could. */
  ms: number;
  /** It ends when this event has come or, for a pause, is due. With '', a hold lasts while any may. */
  until: string;
}

export interface Plan {
  changes: Change[];
  /** All of a thread's delays together are no longer than this, and longer timers are left alone. */
  maxDelayMs: number;
}

export type Report =
  | { type: 'event'; event: LoopEvent }
  /** The change to that event has taken effect. */
  | { type: 'applied'; event: string; subject: Subject }
  /** The thread has had too many events, and reports no more. */
  | { type: 'full' };

export function isHold({ way }: Change): boolean {
  return way === 'late' || way === 'start';
}

/** Whether it is one of Node's own timers or immediates, for which the thread pauses. */
export function isScheduled({ kind }: Pick<Subject, 'kind'>): boolean {
  return kind === 'timer' || kind === 'immediate';
}
