// Up to Node 22, a full collection that finds no tick queued can forget the shape of Node's tick objects,
// and `process.nextTick` is then five times slower for good. That costs a server a fifth of its speed.
// Loading uvscope moves the first collection, and V8's profiler brings on more.
import { AsyncResource } from 'node:async_hooks';

/** Finds one of Node's symbols without making a resource, which the program's async hooks would see. */
function keyReadBy(getter: () => unknown): symbol {
  return getter.call(new Proxy({}, { get: (_, key) => key })) as symbol;
}

/** It keeps that shape alive. On Node 22 it has only the start: the rest has a symbol that only a tick shows. */
export const keptTick: object = {
  // Node's own ids come to be held as doubles.
  [keyReadBy(AsyncResource.prototype.asyncId)]: 0.5,
  [keyReadBy(AsyncResource.prototype.triggerAsyncId)]: 0.5,
  callback: Boolean,
  args: undefined,
};
