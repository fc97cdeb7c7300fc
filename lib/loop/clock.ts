import { performance } from 'node:perf_hooks';
import { type Phase, type PhaseEntry, unpack } from './phase';

let origin: number | undefined;

/** The origin of `performance.now()` on `uv_hrtime`'s clock, which the addon uses. */
export function originNs(): number {
  if (origin === undefined) {
    // The closest pair of readings is the least delayed; the first ones also load and compile code.
    origin = Number.POSITIVE_INFINITY;
    for (let i = 0; i < 10; i++) {
      const nowMs = performance.now();
      origin = Math.min(origin, Math.round(Number(process.hrtime.bigint()) - nowMs * 1e6));
    }
  }
  return origin;
}

/** Reads a phase entry as the addon reports it. */
export function toEntry(packed: number, hrtimeNs: number): PhaseEntry {
  const { phase, iteration } = unpack(packed);
  return { phase: phase as Phase, iteration, timeNs: hrtimeNs - originNs() };
}
