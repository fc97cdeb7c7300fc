import { AsyncResource } from 'node:async_hooks';

let kept: object | undefined;

/**
 * On Node 20, a full collection that finds no tick queued forgets the shape of Node's tick objects, and
 * `process.nextTick` is then five times slower for good. That costs a server a seventh of its speed.
 * Starting V8's profiler brings such collections about, so an object of that shape is kept.
 * On Node 22 that cannot be done: the shape has a symbol that only Node can get at.
 */
export function keepTickShape(): object {
  if (kept) return kept;
  const symbols = Object.getOwnPropertySymbols(
    new AsyncResource('UVSCOPE_SHAPE', { requireManualDestroy: true }),
  );
  const named = (name: string): symbol =>
    symbols.find(({ description }) => description === name) ?? Symbol();
  // Node's own ids come to be held as doubles.
  kept = {
    [named('async_id_symbol')]: 0.5,
    [named('trigger_async_id_symbol')]: 0.5,
    callback: Boolean,
    args: undefined,
  };
  return kept;
}
