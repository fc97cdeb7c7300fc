import { CONSTANTS, ENUMS, PHASE_NAMES } from './layout';

// A re-export would compile to a getter, and V8 would then look up all of this module's exports slowly.
/** The seven phases, in the order of libuv's documentation. */
export const PHASES: typeof PHASE_NAMES = PHASE_NAMES;

export type Phase = (typeof PHASES)[number];

/** `main` is before a loop's first run, and `outside` is any later time that is not inside one. */
export type Place = Phase | 'main' | 'outside' | 'unknown';

export interface Position {
  phase: Place;
  /** Passes of `uv_run`'s loop since the probe attached, from 1. */
  iteration: number;
}

export interface PhaseEntry {
  phase: Phase;
  iteration: number;
  /** Counts from the origin of `performance.now()`. */
  timeNs: number;
}

/** In the order of their numbers in the addon. */
export const PLACES = Object.keys(ENUMS.Phase) as readonly Place[];

const { PlacesPerIteration } = CONSTANTS;

/** The place in a position as the addon packs it, as an index into `PLACES`. */
export function phaseIndex(packed: number): number {
  return packed & (PlacesPerIteration - 1);
}

/** Reads a position as the addon packs it. */
export function unpack(packed: number): Position {
  return {
    phase: PLACES[phaseIndex(packed)] as Place,
    iteration: Math.floor(packed / PlacesPerIteration),
  };
}

/** The packed position that is `iterations` earlier. */
export function rewind(packed: number, iterations: number): number {
  return packed - PlacesPerIteration * iterations;
}
