import { argumentError } from '../common/errors';

/** Where a delay is made: before a timers pass, or at the entry to poll or to check. */
const BOUNDARIES = ['timers', 'poll', 'check'] as const;
type Boundary = (typeof BOUNDARIES)[number];

/**
 * The delays of one explored run. They hang on the script's own timers where they can, and not on
 * iteration numbers, which differ from run to run; that is what makes a token replay.
 */
export interface Plan {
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

/** The first run has no delays, so that the usual outcome is seen. The rest take turns at six kinds. */
export function planFor(seed: number, run: number, budgetMs: number): Plan {
  let draws = 0;
  const below = (limit: number): number => mix(mix(seed, run), draws++) % limit;
  const between = (low: number, high: number): number =>
    Math.round(low * (high / low) ** (below(1000) / 999));
  const anywhere = BOUNDARIES[below(BOUNDARIES.length)] as Boundary;
  const some = 1 + below(9999);
  const plan: Plan = {
    kind: 'deadline',
    boundary: 'timers',
    skip: 0,
    amount: 100,
    choice: 0,
    budgetMs,
  };
  if (run === 0) return { ...plan, kind: 'once', amount: 0 };
  const round = Math.floor((run - 1) / 6);
  const inTurn = (...values: number[]): number => values[round % values.length] as number;
  const kinds: Partial<Plan>[] = [
    // Timers overtake everything else.
    { skip: inTurn(0, 1, 0, 2, 4), choice: round < 2 ? 0 : below(2) * some },
    // Everything else overtakes timers, and intervals miss beats.
    {
      boundary: 'poll',
      amount: between(400, 800),
      choice: round < 3 ? 0 : some,
      skip: inTurn(0, 1, 2, 0, 3),
    },
    { choice: some, skip: below(3) >> 1 },
    {
      kind: 'every',
      boundary: BOUNDARIES[round % 3] as Boundary,
      amount: Math.round(inTurn(60, 120, 10, 200, 25) * (1 + below(50) / 100)),
    },
    { boundary: anywhere, amount: between(100, 600), choice: some, skip: below(4) },
    {
      kind: 'once',
      boundary: round % 2 ? anywhere : 'poll',
      skip: round % 2 ? below(2 + round) : 0,
      amount: between(100, 500),
    },
  ];
  return { ...plan, ...kinds[(run - 1) % 6] };
}

/** A token spells the plan out, so it means the same whatever plans a later release would draw. */
export function toToken({ kind, boundary, skip, amount, choice, budgetMs }: Plan): string {
  return ['v1', `${kind[0]}${boundary[0]}`, skip, amount, choice, budgetMs].join('.');
}

export function fromToken(token: unknown): Plan {
  const match = typeof token === 'string' && /^v1\.([deo])([tpc])((?:\.\d{1,7}){4})$/.exec(token);
  if (!match) throw argumentError('value', 'replay', 'a token from an explored outcome', token);
  const numbers = (match[3] as string).slice(1).split('.').map(Number);
  const [skip, amount, choice, budgetMs] = numbers as [number, number, number, number];
  const kind = KINDS.find((name) => name[0] === match[1]) as Plan['kind'];
  const boundary = BOUNDARIES.find((name) => name[0] === match[2]) as Boundary;
  return { kind, boundary, skip, amount, choice, budgetMs };
}
