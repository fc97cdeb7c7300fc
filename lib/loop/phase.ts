/** The seven phases, in the order of libuv's documentation. */
export const PHASES = ['timers', 'pending', 'idle', 'prepare', 'poll', 'check', 'close'] as const;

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

/** In the order of `Phase` in native/probe/phase.h. */
export const PLACES: readonly Place[] = [...PHASES, 'main', 'outside', 'unknown'];

/** The place in a position as the addon packs it, as an index into `PLACES`. */
export function phaseIndex(packed: number): number {
  return packed & 15;
}

/** Reads a position as the addon packs it. */
export function unpack(packed: number): Position {
  return { phase: PLACES[phaseIndex(packed)] as Place, iteration: Math.floor(packed / 16) };
}

/** The packed position that is `iterations` earlier. */
export function rewind(packed: number, iterations: number): number {
  return packed - 16 * iterations;
}
