// What V8 can say of the JavaScript that is running.
import { AsyncLocalStorage } from 'node:async_hooks';
import { types } from 'node:util';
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

/** The store that `storage` has in an async context that V8 carried. */
export function storeIn<Store>(
  context: unknown,
  storage: AsyncLocalStorage<Store>,
): Store | undefined {
  return types.isMap(context) ? (context.get(storage) as Store | undefined) : undefined;
}

let readsContexts: boolean | undefined;

/** Whether AsyncLocalStorage keeps its stores where the addon can see them, as it does from Node 24. */
export function canReadContexts(): boolean {
  if (readsContexts === undefined) {
    const storage = new AsyncLocalStorage<true>();
    readsContexts = storage.run(true, () => storeIn(addon.locateContext(), storage) === true);
    storage.disable();
  }
  return readsContexts;
}
