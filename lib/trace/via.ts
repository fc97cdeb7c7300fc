import { AsyncResource, executionAsyncResource } from 'node:async_hooks';
import { addon } from '../loop/addon';
import type { Via } from './frames';

/** A tick that has entered another async context can be seen only on the stack. */
function stackHasTick(): boolean {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = Infinity;
    Error.prepareStackTrace = (_, sites) => sites;
    const sites = new Error().stack as unknown as NodeJS.CallSite[];
    return sites.some((site) => site.getFunctionName() === 'processTicksAndRejections');
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** What kind of job is running now. It installs no hook, so the script runs as it otherwise would. */
export function via(): Via {
  const inMicrotask = addon.inMicrotask();
  if (inMicrotask !== 0) return inMicrotask === 1 ? 'microtask' : 'unknown';
  const resource = executionAsyncResource();
  if (resource instanceof AsyncResource) return stackHasTick() ? 'tick' : 'callback';
  // A tick's resource is the plain object that `process.nextTick` queued.
  const isTick = resource.constructor === Object && 'callback' in resource && 'args' in resource;
  return isTick ? 'tick' : 'callback';
}
