import type { Breach } from '../profile/gate';
import type { ProfileResult } from '../profile/profile';
import { inThread, listSome, threadName } from './cast';
import { counted, duration } from './units';

function describe(breach: Breach, result: ProfileResult): string {
  switch (breach.kind) {
    case 'stalls':
      return `there ${breach.count === 1 ? 'was' : 'were'} ${counted(breach.count, 'stall')}`;
    case 'budget':
      return `${breach.figure} was ${duration(breach.valueNs)}${inThread(breach, result)}, over its budget of ${duration(breach.limitNs)}`;
    case 'stuck':
      return `${threadName(breach, result.threads)} was stuck`;
    case 'incomplete':
      return `${threadName(breach, result.threads)} died before it could report`;
    case 'unwatched':
      return breach.count === 0
        ? 'no program was watched'
        : `${counted(breach.count, 'Node')} could not be watched`;
  }
}

/** It is '' if there was no gate. */
export function gateSentence(result: ProfileResult): string {
  if (result.breaches === null) return '';
  const reasons = result.breaches.map((breach) => describe(breach, result));
  return reasons.length === 0
    ? 'The gate passed.'
    : `The gate failed: ${listSome(reasons, 10, '; ')}.`;
}
