import { readFile } from 'node:fs';
import type { Latency } from '../loop/histogram';
import { Loop } from '../loop/loop';
import { latencyOf } from './rounds';

const TIMER_MS = 1;

/** Each schedules a callback on Node's own loop, but for `async`, which only a private loop has. */
const KINDS = {
  timer: (callback: () => void): unknown => setTimeout(callback, TIMER_MS),
  immediate: setImmediate,
  tick: process.nextTick,
  promise: (callback: () => void): unknown => Promise.resolve().then(callback),
  async: undefined,
  readFile: (callback: () => void): unknown => readFile(__filename, callback),
};

export type SchedulingKind = keyof typeof KINDS;
export const SCHEDULING_KINDS = Object.keys(KINDS) as SchedulingKind[];

/** The time from scheduling to callback; for a timer, less its delay. */
export async function measureScheduling(kind: SchedulingKind, budgetMs: number): Promise<Latency> {
  const loop = new Loop();
  let onSent = (): void => {};
  const async = loop.async(() => onSent());
  const send = (callback: () => void): void => {
    onSent = callback;
    async.send();
    loop.run('once');
  };
  const schedule = KINDS[kind] ?? send;
  const samplesNs: number[] = [];
  for (
    const endMs = performance.now() + budgetMs;
    performance.now() < endMs || samplesNs.length < 20;
  ) {
    const ms = await new Promise<number>((resolve) =>
      setImmediate(() => {
        const callback = (): void => resolve(performance.now() - fromMs);
        const fromMs = performance.now();
        schedule(callback);
      }),
    );
    samplesNs.push((kind === 'timer' ? ms - TIMER_MS : ms) * 1e6);
  }
  loop.close();
  return latencyOf(samplesNs.slice(samplesNs.length / 4)); // the first quarter warms up
}
