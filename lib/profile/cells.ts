// The memory that the addon writes during a profile. It is shared, so that the watchdog can still read
// it when the main thread does not answer.
import { MONITOR_CELLS, type MonitorStats, readHostStats } from '../loop/monitor';

/** As `Spans::Cell` in native/probe/spans.h. */
export const SpanCell = {
  stallNs: 0,
  shortestNs: 1,
  count: 2,
  dropped: 3,
  openPosition: 4,
  openFromNs: 5,
  openSleptNs: 6,
  spin: 7,
  list: 10,
} as const;

/** As `Sampler::Cell` in native/host/sampler.h. */
export const SampleCell = { count: 0, phaseNow: 1, sleptNow: 2, stopWanted: 3, list: 4 } as const;

export interface Cells {
  monitor: Float64Array;
  spans: Float64Array;
  samples: Float64Array;
  /** Set by whichever thread sends the last chunk. */
  ended: Int32Array;
}

/** Times are on `uv_hrtime`'s clock. A negative length is sleep. */
export type RawSpan = [position: number, fromNs: number, lengthNs: number];
/** `job` is an async id, or -1 for a promise job. */
export type RawSample = [fromNs: number, toNs: number, position: number, job: number];

export interface Drained {
  stats: MonitorStats<null>;
  spans: RawSpan[];
  droppedSpans: number;
  samples: RawSample[];
  spin: [passes: number, fromNs: number, lengthNs: number];
}

export function newCells(): Cells {
  const shared = (count: number): Float64Array =>
    new Float64Array(new SharedArrayBuffer(8 * count));
  return {
    monitor: shared(MONITOR_CELLS),
    spans: shared(SpanCell.list + 3 * 200_000),
    samples: shared(SampleCell.list + 4 * 200_000),
    ended: new Int32Array(new SharedArrayBuffer(4)),
  };
}

/** True for the first caller only. */
export function claimEnd({ ended }: Cells): boolean {
  return Atomics.exchange(ended, 0, 1) === 0;
}

function takeList<Row>(
  cells: Float64Array,
  at: { count: number; list: number },
  width: number,
): Row[] {
  const rows = Array.from({ length: cells[at.count] as number }, (_, i) => {
    const from = at.list + width * i;
    return Array.from(cells.subarray(from, from + width)) as Row;
  });
  cells[at.count] = 0;
  return rows;
}

/** Takes the spans and samples since the last call. The rest covers the whole run. */
export function drain({ monitor, spans, samples }: Cells): Drained {
  return {
    stats: readHostStats(monitor),
    spans: takeList(spans, SpanCell, 3),
    droppedSpans: spans[SpanCell.dropped] as number,
    samples: takeList(samples, SampleCell, 4),
    spin: Array.from(spans.subarray(SpanCell.spin, SpanCell.list)) as Drained['spin'],
  };
}
