// All that uvscope assumes of Node's async resources. These fields are the same from Node 18 to 26.
import * as asyncHooks from 'node:async_hooks';
import * as timers from 'node:timers';
import { runInThisContext } from 'node:vm';
import { isNative } from '../loop/alive';
import { epochNs } from '../loop/clock';
import { host } from '../loop/host';

/** An `Immediate` or a `Timeout`. */
export interface Scheduled {
  /** Once it is cleared or has finished. */
  _destroyed: boolean;
  hasRef(): boolean;
}

export interface Timeout extends Scheduled {
  /** On the loop's clock, less a base. It is set just after the timer is announced. */
  _idleStart: number;
  _idleTimeout: number;
  /** An interval's length, or `null`. */
  _repeat: number | null;
}

/** The native side of a `Worker`. */
export interface WorkerHandle {
  threadId: number;
  /** It is cleared when the worker has ended. */
  onexit: unknown;
  hasRef?(): boolean;
}

/** A tick's resource is the record that `process.nextTick` queued. Its class differs among Nodes. */
export function isTick(resource: object): boolean {
  return 'callback' in resource && 'args' in resource && !isNative(resource);
}

/** Whether a resource of this name is a request that the thread pool may be running. */
export function usesPool(name: string): boolean {
  return (
    /^(FSREQ|FILEHANDLECLOSEREQ|GET(ADDR|NAME)INFO|ZLIB)|REQUEST$/.test(name) &&
    name !== 'HTTPCLIENTREQUEST'
  );
}

const { asyncWrapProviders = {} } = asyncHooks as { asyncWrapProviders?: Record<string, number> };

/** The name that async_hooks gave a resource, for one that was made while no hook was listening. */
export function nameOf(resource: object): string {
  if (isTick(resource)) return 'TickObject';
  const { type, getProviderType } = resource as { type?: unknown; getProviderType?(): number };
  // A resource that stands in for a reused native object has that object's name.
  if (typeof type === 'string' && type in asyncWrapProviders) return type;
  const provider = isNative(resource) ? getProviderType?.call(resource) : undefined;
  const name = Object.keys(asyncWrapProviders).find((key) => asyncWrapProviders[key] === provider);
  const className = resource.constructor?.name ?? 'unknown';
  return name ?? (isNative(resource) ? className.toUpperCase() : className);
}

/** Whether it is a timer that Node keeps for itself: for its `Date` header, or to try another address. */
export function isNodesChore(resource: object): boolean {
  const name = (resource as { _onTimeout?: { name: string } })._onTimeout?.name;
  return name === 'resetCache' || name === 'internalConnectMultipleTimeout';
}

/** The handle whose reads a resource is called for: itself, but for TLS and an HTTP server's parser. */
export function carrierOf(resource: object): object {
  const { type, socket } = resource as { type?: unknown; socket?: { _handle?: object } };
  const handle = (type === 'HTTPINCOMINGMESSAGE' && socket?._handle) || resource;
  return (handle as { _parent?: object })._parent ?? handle;
}

/** Jest gives each test file a copy, which hears nothing. */
export const realProcess: NodeJS.Process = runInThisContext('process');

/** The loop's clock counts whole milliseconds, and may be a coarse one that lags by another. */
export const CLOCK_MARGIN_MS = 2;

let baseMs = Number.NaN;

/** What `_idleStart` lacks of the loop's clock. It is `NaN` until it is asked for with real timers. */
export function timerBaseMs(): number {
  if (!Number.isNaN(baseMs)) return baseMs;
  host.attach();
  const timer = timers.setTimeout(() => {}, 2 ** 31 - 1);
  baseMs = host.nowMs - (timer as unknown as Timeout)._idleStart;
  timers.clearTimeout(timer);
  return baseMs;
}

const EPOCH_NS = epochNs();
const [EPOCH_MS, EPOCH_REST_NS] = [Number(EPOCH_NS / 1_000_000n), Number(EPOCH_NS % 1_000_000n)];

/** When a timer is due, on the addon's clock. `timerBaseMs` must have been called. */
export function dueNs({ _idleStart, _idleTimeout }: Timeout): number {
  return (baseMs - EPOCH_MS + _idleStart + _idleTimeout) * 1e6 - EPOCH_REST_NS;
}
