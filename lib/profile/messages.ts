// What the profiled process and uvscope say to each other.
import type { Profiler } from 'node:inspector';
import type { Drained } from './cells';
import type { LiveHandle } from './handles';

export interface ProfileConfig {
  stallNs: number;
  /** The shortest span for the timeline, if there is to be one. */
  shortestNs: number | null;
}

export interface Start {
  originNs: number;
  exact: boolean;
  /** An empty one. */
  chunk: Chunk;
}

/** A part of the run. It ends between two phases, so it has whole stalls and their stacks. */
export interface Chunk extends Drained {
  atNs: number;
  profile?: Profiler.Profile | undefined;
  /** The entry to prepare in which the chunk before this one was sent. */
  sentFromNs?: number | undefined;
  last?: boolean;
  /** If uvscope stopped the program, the time at which the running span was closed. */
  stoppedNs?: number | undefined;
  keptAlive?: LiveHandle[];
}

export type Message = { start: Start } | Chunk;
