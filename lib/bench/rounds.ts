import type { Latency } from '../loop/histogram';

/** Counts the passes of one measurement: a few to warm up, then as many as fit in its time. */
export class Rounds {
  static readonly #WARM_UP = 1;
  static readonly #LEAST = 3;
  readonly #budgetMs: number;
  readonly #onWarm: () => void;
  #count = 0;
  #fromMs = performance.now();
  #warm = false;

  constructor(budgetMs: number, onWarm: () => void) {
    this.#budgetMs = budgetMs;
    this.#onWarm = onWarm;
  }

  /** Called once in each pass. Returns whether to make another. */
  next(): boolean {
    const [least, ms] = this.#warm
      ? [Rounds.#LEAST, this.#budgetMs]
      : [Rounds.#WARM_UP, this.#budgetMs / 4];
    if (++this.#count <= least || performance.now() - this.#fromMs < ms) return true;
    if (this.#warm) return false;
    this.#warm = true;
    this.#count = 0;
    this.#onWarm();
    this.#fromMs = performance.now();
    return true;
  }
}

export function times<T>(count: number, make: () => T): T[] {
  return Array.from({ length: count }, make);
}

export function latencyOf(samplesNs: number[]): Latency {
  const sorted = samplesNs.map(Math.round).sort((a, b) => a - b);
  const at = (fraction: number): number =>
    sorted[Math.ceil(fraction * sorted.length) - 1] as number;
  const totalNs = sorted.reduce((sum, ns) => sum + ns, 0);
  return { count: sorted.length, totalNs, p50Ns: at(0.5), p99Ns: at(0.99), maxNs: at(1) };
}

export function doNothing(): void {}
