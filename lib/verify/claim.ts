/**
 * `varies`: it held in some of the experiment's trials or settings and not in others, or the
 * experiment could not settle it here, and the evidence says why.
 */
export type Verdict = 'holds' | 'fails' | 'varies';

export interface Judgement {
  verdict: Verdict;
  /** What was seen in this run. */
  evidence: string;
}

export interface Claim extends Judgement {
  id: ClaimId;
  claim: string;
}

export const CLAIMS = {
  'top-level-race': 'At top level, setTimeout(0) against setImmediate is a race',
  'timer-wins-on-tick':
    'The timer wins when the clock passes a millisecond before the first timers pass',
  'immediate-wins-in-io': 'Inside an I/O callback the immediate always wins',
  'order-from-io':
    "From an I/O callback: its ticks, the immediate, the immediate's tick, the timer",
  'ticks-before-promises': 'Ticks run before promise jobs',
  'ticks-between-phases':
    'Ticks run only between phases, so one queued in timer 2 of 5 runs after timer 5',
  'timers-then-immediates': 'Five 0 ms timers run, then three immediates',
  'ticks-starve': 'Endless nextTick starves timers, immediates and I/O',
  'timer-never-early': 'A timer is never early, and never exact',
  'refused-in-pending': 'TCP ECONNREFUSED arrives in pending',
  'close-event-in-close': "A socket's close event runs in the close phase",
  'poll-sleeps':
    'Poll sleeps until the nearest timer; not at all with a referenced immediate queued; for ever with neither',
  'timers-first': 'Timers come first in each pass',
  'timers-after-close': 'Timers are checked again after close',
  'phase-callback-limit': 'A phase stops after some number of callbacks',
  'phase-order':
    'The seven phases run in the listed order: timers, pending, idle, prepare, poll, check, close',
  'zero-is-one': 'setTimeout(0) is setTimeout(1)',
  'timer-per-handle': "Each setTimeout goes into libuv's heap",
  'equal-timers': 'Equal timers run in the order set',
  'nested-tick': 'A nested tick runs after those already queued',
  'io-in-poll': 'Apart from close events and refused connections, all I/O completes in poll',
  'poll-runs-timers': 'Poll runs timer callbacks',
  'close-wakes-poll': 'A waiting close callback keeps poll from sleeping',
  'poll-limit': 'Poll stops after some number of callbacks',
} as const;

export type ClaimId = keyof typeof CLAIMS;

/** The verdict on a claim that was put to several tests. */
export function verdictOf(...held: boolean[]): Verdict {
  return held.every(Boolean) ? 'holds' : held.some(Boolean) ? 'varies' : 'fails';
}

/** Such as "a, b (3 times); b, a (once)". */
export function listCounts(counts: Iterable<readonly [string, number]>): string {
  return [...counts]
    .map(([text, count]) => `${text} (${count === 1 ? 'once' : `${count} times`})`)
    .join('; ');
}
