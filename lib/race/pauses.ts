// What a `v1` token means: pauses between phases, which delays.ts carries out.

/** Where a delay is made: before a timers pass, or at the entry to poll or to check. */
const BOUNDARIES = ['timers', 'poll', 'check'] as const;
type Boundary = (typeof BOUNDARIES)[number];

/**
 * The delays of one run. They hang on the script's own timers where they can, and not on
 * iteration numbers, which differ from run to run; that is what makes a token replay.
 */
export interface Pauses {
  /**
   * `deadline`: for each chosen timer, wait until it is due, and then for as much of its delay again
   * as `amount` percent is over 100.
   * `every`: wait `amount` ms at each boundary. `once`: wait `amount` ms at one.
   */
  kind: 'deadline' | 'every' | 'once';
  boundary: Boundary;
  /** How many boundaries pass first: since the timer was made, or since the start. */
  skip: number;
  amount: number;
  /** 0 chooses every timer, and any other number about half of them. */
  choice: number;
  /** All the delays of the run together are no longer than this. */
  budgetMs: number;
}

const KINDS = ['deadline', 'every', 'once'] as const;

/** Murmur3's finaliser. Stored tokens depend on it. */
export function mix(a: number, b: number): number {
  let h = Math.imul(a, 0x9e3779b1) ^ b;
  h = Math.imul(h ^ (h >>> 16), 0x85ebca6b);
  h = Math.imul(h ^ (h >>> 13), 0xc2b2ae35);
  return (h ^ (h >>> 16)) >>> 0;
}

export function readPauses(token: string): Pauses | undefined {
  const match = /^v1\.([deo])([tpc])((?:\.\d{1,7}){4})$/.exec(token);
  if (!match) return undefined;
  const numbers = (match[3] as string).slice(1).split('.').map(Number);
  const [skip, amount, choice, budgetMs] = numbers as [number, number, number, number];
  const kind = KINDS.find((name) => name[0] === match[1]) as Pauses['kind'];
  const boundary = BOUNDARIES.find((name) => name[0] === match[2]) as Boundary;
  return { kind, boundary, skip, amount, choice, budgetMs };
}
