import { MessagePort } from 'node:worker_threads';
import { addon } from './addon';
import { host } from './host';

export interface Endpoint {
  host: string;
  port: number;
}

/** A handle that is active and referenced. */
export interface RawHandle {
  /** libuv's name. */
  type: string;
  /** Its `data`. For a handle of Node's, that is the address of its resource's native object. */
  owner: number;
  /** The file of the addon whose function it calls, if it is an addon's and its type has one. */
  addon?: string;
  /** Whether it is the one timer that stands for all of Node's. */
  runsNodesTimers?: boolean;
  descriptor?: number;
  local?: Endpoint;
  remote?: Endpoint;
  path?: string;
  pid?: number;
  signal?: number;
}

/** What libuv counts as keeping a loop alive, as native/host/alive.cc writes it. */
export interface RawAlive {
  handles: RawHandle[];
  /** All its requests, of which the two lists below are those that could be found. */
  requestCount: number;
  /** Those that are made on a handle. `type` is libuv's name. */
  requests: { type: string; owner: number }[];
  poolJobs: { owner: number }[];
}

const { parse } = JSON;

/**
 * `poolObjects` are the addresses of the native objects that may have a job in the pool. Without
 * `details`, a handle has only its type and owner.
 */
export function listAlive(
  poolObjects: readonly number[],
  { details = true }: { details?: boolean } = {},
): RawAlive {
  host.attach();
  return parse(addon.listAlive(Float64Array.from(poolObjects), details));
}

/** Whether an async resource is the JavaScript side of one of Node's native objects. */
export function isNative(resource: object): boolean {
  // A port has its prototype changed, and so lacks the methods of the others.
  return (
    resource instanceof MessagePort ||
    typeof (resource as { getAsyncId?: unknown }).getAsyncId === 'function'
  );
}

/** The address of a resource's native object, or 0 if it has none, or no longer has. */
export function addressOf(resource: object): number {
  return isNative(resource) ? addon.addressOf(resource) : 0;
}
