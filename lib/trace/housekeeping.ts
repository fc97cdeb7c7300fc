import type { Known } from '../inside/origins';

/** The functions whose very purpose is to schedule a callback, by the resource that they make. */
const SCHEDULERS: Record<string, RegExp> = {
  TickObject: /^nextTick$/,
  Immediate: /^(setImmediate|yield)$/,
  Timeout: /^(setTimeout|setInterval|refresh|wait|timeout)$/,
};

/** Whether Node made it for its own ends, as with the tick that follows every `console.log`. */
export function isHousekeeping(origin: Known): boolean {
  const { resource, api, site, dependency, inherited, makingOutput } = origin;
  if ((site === null && dependency === null) || makingOutput) return true;
  const scheduler = SCHEDULERS[resource];
  return scheduler !== undefined && (inherited || !scheduler.test(api));
}
