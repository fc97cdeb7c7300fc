// What an agent says of callbacks, as JSON in frames of their own. Times are on its own clock, and
// numbers are its thread's own.
import type { Queue, TraceOrigin } from './events';

export type Note =
  /** Gives a number to an origin, so that it is spelt out only once. */
  | { type: 'origin'; id: number; origin: TraceOrigin }
  /** `scheduledBy` is 0 for the script itself. */
  | {
      type: 'began';
      id: number;
      origin: number;
      position: number;
      timeNs: number;
      scheduledBy: number;
      lateNs: number | null;
      nested: boolean;
    }
  | { type: 'ended'; id: number; timeNs: number }
  | {
      type: 'waits';
      id: number;
      origin: number;
      queue: Queue;
      position: number;
      timeNs: number;
      dueNs: number | null;
      scheduledBy: number;
    }
  | { type: 'waited'; id: number; timeNs: number };
