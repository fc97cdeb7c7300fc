import type { Peer, Thread } from '../child/roster';
import type { Chunk } from '../inside/stalls/chunk';
import { MONITOR_CELLS, type MonitorStats, readHostStats } from '../loop/monitor';

/** A spell in which a loop went round without sleeping. */
export interface Spinning {
  timeNs: number;
  durationNs: number;
  iterations: number;
}

/** What is measured of every thread. */
export interface LoopFigures extends MonitorStats<null> {
  durationNs: number;
  /** False if it died too suddenly to report its last seconds. */
  complete: boolean;
  /** How long its process was suspended, as by Ctrl-Z. That time is not work, and makes no stall. */
  suspendedNs: number;
  /** The longest spell, if it was long. */
  spinning: Spinning | null;
}

export interface ProfiledThread extends Thread, LoopFigures {
  stallCount: number;
}

const SPINNING = { ns: 100e6, iterations: 100 };

function statsOf(monitor: Chunk['monitor']): MonitorStats<null> {
  const cells = new Float64Array(MONITOR_CELLS);
  for (const { cell, value } of monitor) cells[cell] = value;
  return readHostStats(cells);
}

/** The figures of a thread that has reported nothing. */
export function noFigures(): LoopFigures {
  return { ...statsOf([]), durationNs: 0, complete: false, suspendedNs: 0, spinning: null };
}

/** The latest that one thread has reported, in a size that does not grow. Times are the run's. */
export class ThreadRecord {
  readonly peer: Peer;
  /** On the thread's own clock. */
  startedNs: number = 0;
  figures: LoopFigures | undefined;
  stallCount: number = 0;

  constructor(peer: Peer) {
    this.peer = peer;
  }

  add({ monitor, atNs, end, suspendedNs, spin }: Chunk): void {
    const { iterations, fromNs, lengthNs } = spin;
    const spun = lengthNs >= SPINNING.ns && iterations >= SPINNING.iterations;
    const timeNs = fromNs + this.peer.offsetNs;
    this.figures = {
      ...statsOf(monitor),
      durationNs: atNs - this.startedNs,
      complete: end !== undefined,
      suspendedNs,
      spinning: spun ? { timeNs, durationNs: lengthNs, iterations } : null,
    };
  }

  /** Its figures, with times counted from `originNs` on the run's clock. */
  figuresFrom(originNs: number): LoopFigures {
    const { spinning, ...others } = this.figures ?? noFigures();
    return { ...others, spinning: spinning && { ...spinning, timeNs: spinning.timeNs - originNs } };
  }
}
