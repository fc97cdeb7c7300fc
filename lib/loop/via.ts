import { AsyncResource, executionAsyncResource } from 'node:async_hooks';
import { runInNewContext } from 'node:vm';
import { addon } from './addon';

/** The kinds of job that can be running. */
export const VIAS = ['callback', 'tick', 'microtask', 'unknown'] as const;
export type Via = (typeof VIAS)[number];

/** It uses the `Error` of a context of its own, since the program's may be frozen or changed. */
const TAKE_STACK = `Error.stackTraceLimit = Infinity;
  Error.prepareStackTrace = (_, sites) => sites;
  () => new Error().stack`;

let takeStack: (() => NodeJS.CallSite[]) | undefined;

function stackHasTick(): boolean {
  takeStack ??= runInNewContext(TAKE_STACK) as () => NodeJS.CallSite[];
  return takeStack().some((site) => site.getFunctionName() === 'processTicksAndRejections');
}

/** What kind of job is running now. It installs no hook, so the script runs as it otherwise would. */
export function via(): Via {
  const inMicrotask = addon.inMicrotask();
  if (inMicrotask !== 0) return inMicrotask === 1 ? 'microtask' : 'unknown';
  const resource = executionAsyncResource();
  // A tick that has entered another async context can be seen only on the stack.
  if (resource instanceof AsyncResource) return stackHasTick() ? 'tick' : 'callback';
  // A tick's resource is the record that `process.nextTick` queued. Its class differs among Nodes.
  return 'callback' in resource && 'args' in resource ? 'tick' : 'callback';
}
