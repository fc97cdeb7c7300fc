import type { MonitorStats } from '../loop/monitor';
import { type Position, unpack } from '../loop/phase';
import type { RawSpan } from './cells';
import type { LiveHandle } from './handles';
import type { Chunk, ProfileConfig, Start } from './messages';
import { SourceMaps } from './source-maps';
import { findStalls, MAX_STALLS, type Stall, splitPending } from './stalls';

/** A stretch of work in one phase, or of sleep in poll. */
export interface Span extends Position {
  timeNs: number;
  durationNs: number;
  asleep: boolean;
}

export interface Collected extends MonitorStats<null> {
  precision: 'exact' | 'markers';
  /** `timeNs` plus this is on the clock of `process.hrtime` and of Node's trace events. */
  originNs: number;
  durationNs: number;
  /** False if the program died too suddenly to report its last seconds. */
  complete: boolean;
  /** The 100 longest, longest first. */
  stalls: Stall[];
  stallCount: number;
  /** The longest spell in which the loop went round without sleeping, if it was long. */
  spinning: { timeNs: number; durationNs: number; iterations: number } | null;
  /** If uvscope stopped the program, what would have kept it running; `null` if that could not be seen. */
  keptAlive: LiveHandle[] | null;
  /** With `timeline`, the 100,000 longest in order of time. */
  spans: Span[];
  droppedSpans: number;
}

const MAX_SPANS = 100_000;
const SPINNING = { ns: 100e6, iterations: 100 };

/** Sums up a profile's chunks as they come, in bounded memory. */
export class Collector {
  readonly #config: ProfileConfig;
  readonly #start: Start;
  readonly #maps = new SourceMaps();
  #latest: Chunk;
  #stalls: Stall[] = [];
  #stallCount = 0;
  #spans: RawSpan[] = [];
  #spanCount = 0;

  constructor(config: ProfileConfig, start: Start) {
    this.#config = config;
    this.#start = start;
    this.#latest = start.chunk;
  }

  add(chunk: Chunk): void {
    this.#latest = chunk;
    const { stallNs, shortestNs } = this.#config;
    const pending = chunk.samples.filter(([, , position]) => unpack(position).phase === 'pending');
    const spans = chunk.spans.flatMap((span) => splitPending(span, pending));

    const [stalls, count] = findStalls(chunk, spans, {
      stallNs,
      originNs: this.#start.originNs,
      maps: this.#maps,
    });
    this.#stallCount += count;
    this.#stalls = [...this.#stalls, ...stalls].sort((a, b) => b.durationNs - a.durationNs);
    this.#stalls = this.#stalls.filter((stall, rank) => rank < MAX_STALLS || stall.stuck);

    if (shortestNs === null) return;
    const drawn = spans.filter(([, , lengthNs]) => lengthNs !== 0);
    this.#spanCount += drawn.length;
    this.#spans = [...this.#spans, ...drawn]
      .sort((a, b) => Math.abs(b[2]) - Math.abs(a[2]))
      .slice(0, MAX_SPANS);
  }

  result(): Collected {
    const { originNs, exact, chunk: first } = this.#start;
    const { stats, atNs, last = false, keptAlive = null, spin, droppedSpans } = this.#latest;
    const [iterations, fromNs, durationNs] = spin;
    const spun = durationNs >= SPINNING.ns && iterations >= SPINNING.iterations;
    const toSpan = ([position, from, lengthNs]: RawSpan): Span => ({
      ...unpack(position),
      timeNs: from - originNs,
      durationNs: Math.abs(lengthNs),
      asleep: lengthNs < 0,
    });
    return {
      precision: exact ? 'exact' : 'markers',
      originNs,
      durationNs: atNs - first.atNs,
      complete: last,
      ...stats,
      stalls: this.#stalls,
      stallCount: this.#stallCount,
      spinning: spun ? { timeNs: fromNs - originNs, durationNs, iterations } : null,
      keptAlive,
      spans: this.#spans.map(toSpan).sort((a, b) => a.timeNs - b.timeNs),
      droppedSpans: droppedSpans + this.#spanCount - this.#spans.length,
    };
  }
}
