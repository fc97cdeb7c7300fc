// Knows where every timer, immediate, tick, request, handle and port came from. It does nothing
// until `trackOrigins` is called, and it keeps nothing alive: an origin is stored on its resource.
import {
  AsyncResource,
  createHook,
  executionAsyncId,
  executionAsyncResource,
} from 'node:async_hooks';
import { isPromise } from 'node:util/types';
import { isNative } from '../loop/alive';
import { inPromiseJob } from '../loop/engine';
import { nameOf, type Scheduled, type Timeout, timerBaseMs } from './resources';
import { awaitingSite, type Caller, caller, type Site } from './sites';
import { newSlot } from './slot';
import { WeakList } from './weak-list';

export interface Origin {
  /** Node's name, as async_hooks gives it: 'Timeout', 'FSREQCALLBACK', 'MESSAGEPORT'. */
  resource: string;
  /** The function of Node's that was called: 'setTimeout', 'readFile'. It is '' if that is not known. */
  api: string;
  /** The user's own line that led to it, even through dependencies and Node's own chains. */
  site: Site | null;
}

/** An origin, with what only uvscope's own reports need. It is shared, and must not be changed. */
export interface Known extends Origin, Pick<Caller, 'dependency' | 'makingOutput'> {
  /** Whether only Node's code was on the stack, so that the rest is that of the callback it ran in. */
  inherited: boolean;
  /** Whether it was made by a listener of `onCallback`, or follows from something that was. */
  quiet: boolean;
}

/** For the resources that Node makes with no JavaScript function of its own on the stack. */
const NATIVE_APIS: Record<string, string> = { MESSAGEPORT: 'MessageChannel' };

const origins = newSlot<Known>();
const quietPromises = newSlot<true>();

/** The tracked resources that may yet keep the loop alive. Ticks never do. */
export const living: WeakList = new WeakList((resource) => !(resource as Scheduled)._destroyed);

/**
 * How many listeners are running. All copies of the library share it, through an object that even
 * Jest does not copy: two listeners that each print would otherwise report each other for ever.
 */
const listening = ((shared: Record<symbol, { count: number }>) => {
  const key = Symbol.for('uvscope.listening');
  shared[key] ??= { count: 0 };
  return shared[key];
})(createHook as unknown as Record<symbol, { count: number }>);

/** The origin of the callback that is running, or that the running promise jobs follow. */
let latest: Known | undefined;
/** The async id of the latest callback or promise job, if that is quiet. */
let quietId = -1;
/** What has been made with no JavaScript running, such as an accepted socket, and for whom. */
let unclaimed: { resource: object; name: string; triggerId: number } | undefined;

function describe(name: string, from: Caller, cause: Known | undefined, quiet: boolean): Known {
  const { api, dependency, makingOutput } = from;
  const inherited = from.site === null && dependency === null;
  // Looking for an awaiting function is slow, and a tick is over too soon to be worth that.
  const asks = from.site === null && (dependency || !cause?.site) && name !== 'TickObject';
  const awaiting = asks && inPromiseJob() ? awaitingSite() : null;
  return {
    resource: name,
    api: (inherited ? cause?.api : api) || NATIVE_APIS[name] || '',
    site: from.site ?? awaiting ?? cause?.site ?? null,
    dependency: inherited ? (cause?.dependency ?? null) : dependency,
    makingOutput,
    inherited,
    quiet,
  };
}

/** The last origin that each caller gave by itself. A million timers from one line then share one. */
const reusable = newSlot<Known>();

function originNow(name: string, quiet: boolean): Known {
  const from = caller();
  if (from.site === null || quiet) return describe(name, from, latest, quiet);
  const before = reusable.get(from);
  if (before?.resource === name) return before;
  const origin = describe(name, from, undefined, false);
  reusable.set(from, origin);
  return origin;
}

/** `accepted` says that the resource belongs to the callback that is about to begin. */
type MadeListener = (origin: Known, resource: object, accepted: boolean) => void;
const madeListeners = new Set<MadeListener>();

const hook = createHook({
  init(_asyncId: number, name: string, triggerId: number, resource: object): void {
    const runningId = executionAsyncId();
    const quiet = listening.count > 0 || runningId === quietId;
    if (name === 'PROMISE' || resource instanceof AsyncResource) {
      if (quiet) quietPromises.set(resource, true);
      return;
    }
    const origin = originNow(name, quiet);
    origins.set(resource, origin);
    if (name === 'Timeout' || name === 'Immediate' || isNative(resource)) living.add(resource);
    if (runningId === 0 && triggerId > 0 && origin.inherited)
      unclaimed = { resource, name, triggerId };
    else for (const listener of madeListeners) listener(origin, resource, false);
  },

  before(asyncId: number): void {
    const resource = executionAsyncResource();
    const origin = origins.get(resource);
    if (origin ? origin.quiet : quietPromises.get(resource)) quietId = asyncId;
    if (!origin && !isCallback(resource)) return;
    latest = origin;
    // A server's callback comes straight after the making of the socket that it has accepted.
    if (unclaimed?.triggerId === asyncId) {
      const nobody: Caller = { api: '', site: null, dependency: null, makingOutput: false };
      const claimed = describe(unclaimed.name, nobody, origin, origin?.quiet ?? false);
      origins.set(unclaimed.resource, claimed);
      for (const listener of madeListeners) listener(claimed, unclaimed.resource, true);
    }
    unclaimed = undefined;
  },
});

/** Whether a resource is one that the loop or the tick queue calls, as opposed to a scope or a promise. */
export function isCallback(resource: object): boolean {
  return !(resource instanceof AsyncResource) && !isPromise(resource);
}

let users = 0;

/** Tracks origins until the result is called. Those that are known by then stay so. */
export function trackOrigins(onMade?: MadeListener): () => void {
  timerBaseMs(); // this makes a timer, which must not be taken for the program's
  if (users++ === 0) hook.enable();
  if (onMade) madeListeners.add(onMade);
  return () => {
    if (onMade) madeListeners.delete(onMade);
    if (--users > 0) return;
    hook.disable();
    latest = unclaimed = undefined;
  };
}

const UNTRACKED_APIS: Record<string, string> = {
  Immediate: 'setImmediate',
  TickObject: 'nextTick',
};

/** What is known of any resource. If it was made before the tracking began, that is its name at most. */
export function originOf(resource: object): Known {
  const known = origins.get(resource);
  if (known) return known;
  const name = nameOf(resource);
  const timerApi = (resource as Timeout)._repeat ? 'setInterval' : 'setTimeout';
  return {
    resource: name,
    api: name === 'Timeout' ? timerApi : (UNTRACKED_APIS[name] ?? ''),
    ...{ site: null, dependency: null, makingOutput: false, inherited: false, quiet: false },
  };
}

/** Runs a listener, and marks what it schedules as quiet. */
export function quietly(listener: () => void): void {
  listening.count++;
  try {
    listener();
  } finally {
    listening.count--;
  }
}
