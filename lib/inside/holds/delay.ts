import type { Holds } from '../../loop/holds';
import type { Change, Subject } from './events';
import type { Source, Sources } from './sources';

/** What the delays of one run share. */
export interface Stage {
  readonly sources: Sources;
  readonly holds: Holds;
  /** What is left of the time by which the run may be delayed. */
  leftMs: number;
  applied(change: Change, subject: Subject): void;
}

/** One change, from when its event is the next of its source until it is over. */
export interface Delay {
  readonly change: Change;
  readonly source: Source;
  /** Whether its event would have come by now, and whether it is still being kept back. */
  readonly late: boolean;
  readonly holding: boolean;
  readonly over: boolean;
  /** Some other resource is being made. */
  onMade?(): void;
  /** Any callback is beginning, or has returned. */
  onCallback?(): void;
  onReturn?(): void;
  /** An event is beginning, which may be its own. */
  onEvent(name: string, source: Source): void;
  beforeTimers?(): void;
  /** Returns in how many milliseconds it must be called again. `others` are the other delays. */
  beforePoll(others: Delay[]): number;
  end(): void;
}
