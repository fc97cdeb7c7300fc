import type { Chunk } from '../child/chunk';
import type { Peer, Thread } from '../child/roster';
import type { Blame } from '../inside/stalls/frames';
import type { Stall } from '../inside/stalls/stalls';
import { MONITOR_CELLS, type MonitorStats, readHostStats } from '../loop/monitor';

/** A spell in which a loop went round without sleeping. */
export interface Spinning extends Blame {
  timeNs: number;
  durationNs: number;
  iterations: number;
}

type LoopStats = Omit<MonitorStats<null>, 'open'>;

/** What is measured of every thread. */
export interface LoopFigures extends LoopStats {
  durationNs: number;
  /** From the start of its script until it had loaded its modules and was ready. */
  startupNs: number;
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

function statsOf(monitor: Chunk['monitor']): LoopStats {
  const cells = new Float64Array(MONITOR_CELLS);
  for (const { cell, value } of monitor) cells[cell] = value;
  const { open: _, ...stats } = readHostStats(cells);
  return stats;
}

/** The figures of a thread that has reported nothing. */
export function noFigures(): LoopFigures {
  const none = { durationNs: 0, startupNs: 0, suspendedNs: 0 };
  return { ...statsOf([]), ...none, complete: false, spinning: null };
}

/** The latest that one thread has reported, in a size that does not grow. */
export class ThreadRecord {
  readonly peer: Peer;
  /** On the thread's own clock: when its profile began, and when it was last seen loading modules. */
  startedNs: number = 0;
  loadedNs: number = 0;
  stallCount: number = 0;
  /** Times in these are on the run's clock. */
  spinning: Spinning | null = null;
  longest: Stall | undefined;
  stuck: Stall | undefined;
  /** Whether it was at work in one phase when it was stopped, even for less than a stall. */
  wasCutShort: boolean = false;
  #figures: LoopFigures = noFigures();

  constructor(peer: Peer) {
    this.peer = peer;
  }

  addChunk({ monitor, atNs, end, suspendedNs, startedNs }: Chunk): void {
    this.#figures = {
      ...statsOf(monitor),
      durationNs: atNs - this.startedNs,
      startupNs: Math.max(0, Math.max(startedNs || atNs, this.loadedNs) - this.startedNs),
      complete: end !== undefined,
      suspendedNs,
      spinning: null,
    };
  }

  addStall(stall: Stall): void {
    this.stallCount++;
    if (stall.stuck) this.stuck = stall;
    if (stall.durationNs > (this.longest?.durationNs ?? 0)) this.longest = stall;
  }

  /** Its figures, with times counted from `originNs` on the run's clock. */
  figuresFrom(originNs: number): LoopFigures {
    const { spinning } = this;
    return {
      ...this.#figures,
      spinning: spinning && { ...spinning, timeNs: spinning.timeNs - originNs },
    };
  }
}
