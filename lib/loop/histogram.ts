// Reads the histograms that native/probe/monitor.h counts into.
import { CONSTANTS, readStruct, STRUCTS } from './layout';

/** The percentiles are within 2%. The rest is exact. */
export interface Latency {
  count: number;
  totalNs: number;
  p50Ns: number;
  p99Ns: number;
  maxNs: number;
}

export interface Histogram {
  totalNs: number;
  maxNs: number;
  /** How many durations there were of each length, to within 2%. Shortest first. */
  bins: [ns: number, count: number][];
}

const { Buckets: BUCKETS, BucketBits } = CONSTANTS;
const PER_POWER = 2 ** BucketBits;

/** The duration that a bucket stands for. The first two powers of two have one for each nanosecond. */
function middleOf(bucket: number): number {
  const droppedBits = Math.floor(bucket / PER_POWER) - 1;
  return droppedBits <= 0 ? bucket : (PER_POWER + (bucket % PER_POWER) + 0.5) * 2 ** droppedBits;
}

export function readHistogram(totals: Float64Array, buckets: Float64Array): Histogram {
  const { totalNs, maxNs, empties } = readStruct(STRUCTS.HistogramTotals, totals);
  const bins: Histogram['bins'] = empties > 0 ? [[0, empties]] : [];
  for (let bucket = 0; bucket < BUCKETS; bucket++) {
    if (buckets[bucket] !== 0) bins.push([middleOf(bucket), buckets[bucket] as number]);
  }
  return { totalNs, maxNs, bins };
}

export function including({ totalNs, maxNs, bins }: Histogram, ns: number): Histogram {
  const added: Histogram['bins'] = [...bins, [ns, 1]];
  return {
    totalNs: totalNs + ns,
    maxNs: Math.max(maxNs, ns),
    bins: added.sort((a, b) => a[0] - b[0]),
  };
}

export function countUpTo({ bins }: Histogram, limitNs: number = Infinity): number {
  return bins.reduce((sum, [ns, count]) => (ns <= limitNs ? sum + count : sum), 0);
}

export function latencyOf(histogram: Histogram): Latency {
  const { totalNs, maxNs, bins } = histogram;
  const count = countUpTo(histogram);
  const percentile = (fraction: number): number => {
    let left = Math.ceil(fraction * count);
    for (const [ns, inBin] of bins) {
      left -= inBin;
      if (left <= 0) return Math.min(ns, maxNs);
    }
    return 0;
  };
  return { count, totalNs, p50Ns: percentile(0.5), p99Ns: percentile(0.99), maxNs };
}

/**
 * A percentile of the time from a random instant to the end of the turn that it falls in. An instant
 * at which the loop is asleep has no delay. Of a turn of length `t`, `t - d` has a delay above `d`.
 */
export function delayAt(fraction: number, turns: Histogram, asleepNs: number): number {
  const allowedNs = (1 - fraction) * (turns.totalNs + asleepNs);
  let [longer, longerNs] = [0, 0];
  for (let i = turns.bins.length - 1; i >= 0; i--) {
    const [ns, count] = turns.bins[i] as Histogram['bins'][0];
    longer += count;
    longerNs += count * Math.min(ns, turns.maxNs);
    const delayNs = (longerNs - allowedNs) / longer;
    if (delayNs >= (turns.bins[i - 1]?.[0] ?? 0)) return Math.round(delayNs);
  }
  return 0;
}
