import { dispose } from './dispose';
import {
  delayAt,
  type Histogram,
  including,
  type Latency,
  latencyOf,
  readHistogram,
} from './histogram';
import { CONSTANTS, ENUMS, readStruct, STRUCTS } from './layout';
import { PHASES, type Phase, phaseIndex } from './phase';
import type { Watchers } from './watchers';

/** `Pending` is `null` for the host, which alone has `poolWait`. */
export type MonitorStats<Pending extends Latency | null = Latency | null> = {
  iterations: number;
  /** A phase lasts from its entry to the next. `poll` is work only. */
  phases: Record<Exclude<Phase, 'pending'>, Latency> & { pending: Pending };
  /** The time asleep, counted once for every poll. */
  pollWait: Latency;
  /** The visit that has not ended, and its work so far. `null` outside the loop, or once stopped. */
  open: { phase: Phase; durationNs: number } | null;
  /** From a random instant to the loop's next poll: how long an event would wait to be seen. */
  delay: { p50Ns: number; p99Ns: number };
} & (Pending extends null
  ? {
      /** How long a job waits for a pool thread, sampled while the loop has requests out. */
      poolWait: Latency;
    }
  : unknown);

export interface Monitor<Pending extends Latency | null = Latency | null> extends Disposable {
  /** Since the start or the last reset. The visit that is under way is counted, whole, when it ends. */
  stats(): MonitorStats<Pending>;
  reset(): void;
  /** Its figures stay readable. */
  stop(): void;
  /** @internal */
  histograms(): Histograms;
}

export interface Histograms {
  iterations: number;
  phases: Record<Phase, Histogram>;
  pollWait: Histogram;
  /** A turn is the work from one entry to poll until the next. */
  turns: Histogram;
  poolWait: Histogram;
}

const { MonitorHead, HistogramTotals } = STRUCTS;
const OTHER_ROWS = ['pollWait', 'turns', 'poolWait'] as const;
const NOT_OPEN = ENUMS.Phase.unknown;

const ROWS = PHASES.length + OTHER_ROWS.length;
const FIRST_BUCKET = MonitorHead.cells + ROWS * HistogramTotals.cells;

export const MONITOR_CELLS: number = FIRST_BUCKET + ROWS * CONSTANTS.Buckets;

function readHistograms(cells: Float64Array): Histograms {
  const readRow = (row: number): Histogram =>
    readHistogram(
      cells.subarray(MonitorHead.cells + row * HistogramTotals.cells),
      cells.subarray(FIRST_BUCKET + row * CONSTANTS.Buckets),
    );
  const rows = <Name extends string>(
    names: readonly Name[],
    first: number,
  ): Record<Name, Histogram> =>
    Object.fromEntries(names.map((name, row) => [name, readRow(first + row)])) as Record<
      Name,
      Histogram
    >;
  const iterations = cells[MonitorHead.at.iterations] as number;
  return { iterations, phases: rows(PHASES, 0), ...rows(OTHER_ROWS, PHASES.length) };
}

function statsOf(
  cells: Float64Array,
  { iterations, phases, pollWait, turns }: Histograms,
): MonitorStats<Latency> {
  const { openPosition, openNs } = readStruct(MonitorHead, cells);
  const phase = PHASES[phaseIndex(openPosition)];
  const latencies = PHASES.map((each) => [each, latencyOf(phases[each])]);
  const [p50Ns = 0, p99Ns = 0] = [0.5, 0.99].map((each) => delayAt(each, turns, pollWait.totalNs));
  return {
    iterations,
    phases: Object.fromEntries(latencies),
    pollWait: latencyOf(pollWait),
    open: phase ? { phase, durationNs: openNs } : null,
    delay: { p50Ns, p99Ns },
  };
}

export function readStats(cells: Float64Array): MonitorStats<Latency> {
  return statsOf(cells, readHistograms(cells));
}

export function readHostStats(cells: Float64Array): MonitorStats<null> {
  const histograms = readHistograms(cells);
  const stats = statsOf(cells, histograms);
  // A full pool may start no job for a long time, and must not seem free meanwhile.
  const waitingNs = cells[MonitorHead.at.poolWaitingNs] as number;
  const poolWait = waitingNs > 0 ? including(histograms.poolWait, waitingNs) : histograms.poolWait;
  return { ...stats, phases: { ...stats.phases, pending: null }, poolWait: latencyOf(poolWait) };
}

export function monitor<Pending extends Latency | null>(
  watchers: Watchers,
  kind: 'monitor' | 'hostMonitor',
  read: (cells: Float64Array) => MonitorStats<Pending>,
): Monitor<Pending> {
  const cells = new Float64Array(MONITOR_CELLS);
  const sink = watchers.addSink(ENUMS.SinkKind[kind], cells);
  const refreshed = (): Float64Array => {
    if (!sink.refresh()) cells[MonitorHead.at.openPosition] = NOT_OPEN;
    return cells;
  };
  return {
    stats: () => read(refreshed()),
    histograms: () => readHistograms(refreshed()),
    reset: () => void cells.fill(0),
    stop: sink.end,
    [dispose]: sink.end,
  };
}
