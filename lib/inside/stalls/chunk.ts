// What the native profiler reports. Times are on its own process's clock, and positions are packed.
import type { RawAlive } from '../../loop/alive';

export interface Stretch {
  fromNs: number;
  lengthNs: number;
}

/** A stretch of work in one phase, or of sleep in poll. */
export interface RawSpan extends Stretch {
  position: number;
  asleep: boolean;
}

/** A time in which every interrupt found the same callback running, or promise jobs. */
export interface JobRun {
  position: number;
  promiseJob: boolean;
  fromNs: number;
  toNs: number;
}

/** A function, as called by one chain of others. `line` and `column` count from 1. */
export interface StackNode {
  /** An index into the nodes, or -1. */
  caller: number;
  name: string;
  /** A path or a URL. It is empty for what has no source, such as the collector. */
  url: string;
  line: number;
  column: number;
  /** How often each of its lines was sampled, in the whole chunk. */
  lineTicks: { line: number; ticks: number }[];
}

export interface StackSamples {
  nodes: StackNode[];
  /**
   * Those that fall within a stall. `node` is the index of the function that was running, and
   * `waiting` says that it was in `Atomics.wait`.
   */
  samples: { node: number; timeNs: number; waiting: boolean }[];
}

/** A part of the run, as native/profile/profiler.cc writes it. It holds whole stalls. */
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
  /** In the last chunk of a thread that was stopped, unless it was blocked. */
  alive?: RawAlive;
  atNs: number;
  exact: boolean;
  /** These three are since the chunk before. */
  spans: RawSpan[];
  jobs: JobRun[];
  stacks?: StackSamples;
  /** The rest cover the whole run. These are the monitor's cells that are not 0. */
  monitor: { cell: number; value: number }[];
  suspendedNs: number;
  spin: Stretch & { iterations: number };
}
