import { AsyncResource, executionAsyncResource } from 'node:async_hooks';
import { inPromiseJob, takeStack } from '../loop/engine';
import { isTick } from './resources';

/** The kinds of job that can be running. */
export const VIAS = ['callback', 'tick', 'microtask', 'unknown'] as const;
export type Via = (typeof VIAS)[number];

function stackHasTick(): boolean {
  return takeStack(10_000).some((site) => site.getFunctionName() === 'processTicksAndRejections');
}

/** What kind of job is running now. It installs no hook, so the script runs as it otherwise would. */
export function via(): Via {
  const promiseJob = inPromiseJob();
  if (promiseJob !== false) return promiseJob ? 'microtask' : 'unknown';
  const resource = executionAsyncResource();
  // A tick that has entered another async context can be seen only on the stack.
  if (resource instanceof AsyncResource) return stackHasTick() ? 'tick' : 'callback';
  return isTick(resource) ? 'tick' : 'callback';
}
