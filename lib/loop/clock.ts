import { performance } from 'node:perf_hooks';
import { addon } from './addon';

/** The addon's clock. It counts from `epochNs()`, and no test's fake timers can replace it. */
export const nowNs: () => number = addon.nowNs;

/** What `process.hrtime.bigint()` read when the addon's clock was 0. */
export function epochNs(): bigint {
  return BigInt(addon.epochNs());
}

let origin: number | undefined;

/** The origin of `performance.now()`, on the addon's clock. */
export function originNs(): number {
  if (origin === undefined) {
    // The closest pair of readings is the least delayed; the first ones also load and compile code.
    origin = Number.POSITIVE_INFINITY;
    const { nodeStart } = performance.nodeTiming;
    for (let i = 0; i < 10; i++) {
      // This is the true `performance.now()`, by a way that fake timers leave alone.
      const nowMs = nodeStart + 1000 * process.uptime();
      origin = Math.min(origin, Math.round(nowNs() - nowMs * 1e6));
    }
  }
  return origin;
}
