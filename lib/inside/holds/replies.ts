// Node goes on reading a port for as long as it has messages. So a worker's reply that comes before
// its parent has left the port's callback cannot be held, and on a busy machine it often does. The
// worker therefore takes its first few messages slowly, if a plan means to hold such a reply.
import type { Plan } from './events';

export const REPLY_PAUSE_MS = 10;

/** How many of a worker's first messages are each to be taken after a pause. */
export function slowReplies({ changes }: Plan): number {
  const counts = changes.map(({ event }) => /:message\d+(?:@\w+)?=([2-6])$/.exec(event)?.[1] ?? 0);
  return Math.max(0, ...counts.map(Number));
}
