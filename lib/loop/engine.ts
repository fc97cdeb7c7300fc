// What V8 can say of the JavaScript that is running.
import { runInNewContext } from 'node:vm';
import { addon } from './addon';

/** Whether a promise job is running, or `undefined` if V8 cannot be asked. */
export function inPromiseJob(): boolean | undefined {
  const answer = addon.inMicrotask();
  return answer < 0 ? undefined : answer === 1;
}

/** The program's own `Error` may be frozen or changed, so that of another context is used. */
const TAKE_STACK = `Error.prepareStackTrace = (_, sites) => sites;
  (limit) => {
    Error.stackTraceLimit = limit + 2;
    return new Error().stack.slice(2);
  }`;

let take: ((limit: number) => NodeJS.CallSite[]) | undefined;

/** The caller's stack, innermost first, and then the async functions that are waiting for it. */
export function takeStack(limit: number): NodeJS.CallSite[] {
  take ??= runInNewContext(TAKE_STACK) as (limit: number) => NodeJS.CallSite[];
  return take(limit);
}

/** Whether fingerprints tell a caller's lines apart, and are the same for the same line. */
function fingerprintsWork(): boolean {
  const deep = (): number => [0].map(() => addon.fingerprintStack())[0] as number;
  const taken: number[] = [];
  for (let i = 0; i < 8; i++) taken.push(deep(), deep());
  // A collection or a compilation in the middle changes them once or twice.
  const distinct = new Set(taken).size;
  return !taken.includes(0) && distinct <= 8 && taken.every((each, i) => each !== taken[i + 1]);
}

let works: boolean | undefined;

/** A number for the stack as it is now, or 0. native/host/fingerprint.h says what it is good for. */
export function fingerprintStack(): number {
  works ??= fingerprintsWork();
  return works ? addon.fingerprintStack() : 0;
}

/**
 * Whether a profiler's name for a native function may be wrong. All Node-API functions share one
 * entry, so V8 gives them all the name of one of them, which is then one of this addon's.
 */
export function isNameOfAddon(name: string): boolean {
  return Object.hasOwn(addon, name);
}
