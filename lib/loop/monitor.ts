import { dispose } from './dispose';
import { CONSTANTS, ENUMS, STRUCTS } from './layout';
import { PHASES, type Phase } from './phase';
import type { Watchers } from './watchers';

/** The percentiles are within 2%. The rest is exact. */
export interface Latency {
  count: number;
  totalNs: number;
  p50Ns: number;
  p99Ns: number;
  maxNs: number;
}

export interface MonitorStats<Pending extends Latency | null = Latency | null> {
  iterations: number;
  /** A phase lasts from its entry to the next. `poll` is work only. */
  phases: Record<Exclude<Phase, 'pending'>, Latency> & { pending: Pending };
  /** The time asleep, counted once for every poll. */
  pollWait: Latency;
}

export interface Monitor<Pending extends Latency | null = Latency | null> extends Disposable {
  /** Since the start or the last reset. The phase that is running now is counted when it ends. */
  stats(): MonitorStats<Pending>;
  reset(): void;
  /** Its figures stay readable. */
  stop(): void;
}

const { MonitorHead, Histogram } = STRUCTS;
const { Buckets: BUCKETS, BucketBits } = CONSTANTS;
const PER_POWER = 2 ** BucketBits;

/** The head, a histogram for each phase, and one for poll's sleep. */
export const MONITOR_CELLS: number = MonitorHead.cells + (PHASES.length + 1) * Histogram.cells;

/** The duration that a bucket stands for. The first two powers of two have one for each nanosecond. */
function middleOf(bucket: number): number {
  const droppedBits = Math.floor(bucket / PER_POWER) - 1;
  return droppedBits <= 0 ? bucket : (PER_POWER + (bucket % PER_POWER) + 0.5) * 2 ** droppedBits;
}

function readRow(cells: Float64Array, row: number): Latency {
  const histogram = cells.subarray(MonitorHead.cells + row * Histogram.cells);
  const totalNs = histogram[Histogram.at.totalNs] as number;
  const maxNs = histogram[Histogram.at.maxNs] as number;
  const buckets = histogram.subarray(Histogram.at.buckets);
  let count = 0;
  for (let i = 0; i < BUCKETS; i++) count += buckets[i] as number;
  const percentile = (fraction: number): number => {
    let bucket = 0;
    for (let left = Math.ceil(fraction * count) - (buckets[0] as number); left > 0; )
      left -= buckets[++bucket] as number;
    return Math.min(middleOf(bucket), maxNs);
  };
  return { count, totalNs, p50Ns: percentile(0.5), p99Ns: percentile(0.99), maxNs };
}

export function readStats(cells: Float64Array): MonitorStats<Latency> {
  const phases = Object.fromEntries(PHASES.map((phase, row) => [phase, readRow(cells, row)]));
  return {
    iterations: cells[MonitorHead.at.iterations] as number,
    phases: phases as Record<Phase, Latency>,
    pollWait: readRow(cells, PHASES.length),
  };
}

export function readHostStats(cells: Float64Array): MonitorStats<null> {
  const stats = readStats(cells);
  return { ...stats, phases: { ...stats.phases, pending: null } };
}

export function monitor<Pending extends Latency | null>(
  watchers: Watchers,
  read: (cells: Float64Array) => MonitorStats<Pending>,
): Monitor<Pending> {
  const cells = new Float64Array(MONITOR_CELLS);
  let end = watchers.addSink(ENUMS.SinkKind.monitor, cells);
  const stop = (): void => void end();
  return {
    stats: () => read(cells),
    reset(): void {
      cells.fill(0);
      // Starting afresh also forgets the part of the running phase that has passed.
      if (end()) end = watchers.addSink(ENUMS.SinkKind.monitor, cells);
    },
    stop,
    [dispose]: stop,
  };
}
