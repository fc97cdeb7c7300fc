// What a stoppable thread reports. Times are on its own process's clock, and positions are packed.
import type { RawAlive } from '../loop/alive';
import type { Finding, Stretch } from '../loop/findings';

/** A stretch of work in one phase, or of sleep in poll. */
export interface RawSpan extends Stretch {
  position: number;
  asleep: boolean;
}

/** A part of the run, as native/profile/profiler.cc writes it. */
export interface Chunk {
  type: 'chunk';
  /**
   * Only the last chunk has this.
   * - `exit`: the thread ended by itself.
   * - `terminated`: it is a worker, and was ended from outside.
   * - `stopped`: uvscope ordered it to stop, or a signal is about to end its process.
   * - `blocked`: the same, but it is in a native call, and another thread made the report.
   */
  end?: 'exit' | 'terminated' | 'stopped' | 'blocked';
  /** In the last chunk: those that no `Found` has brought. */
  findings?: Finding[];
  /** In the last chunk of a thread that was stopped, unless it was blocked. */
  alive?: RawAlive;
  atNs: number;
  exact: boolean;
  /** Since the chunk before. */
  spans: RawSpan[];
  /** The rest cover the whole run. These are the monitor's cells that are not 0. */
  monitor: { cell: number; value: number }[];
  suspendedNs: number;
  /** When the program was ready, or else when its loop began. 0 before that. */
  startedNs: number;
}

/** It is sent as soon as the stall has ended. */
export interface Found {
  type: 'found';
  findings: Finding[];
}
