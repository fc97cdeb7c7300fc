// Puts libuv's own account of what keeps a loop alive into words. It is pure, so that uvscope can
// also do it for a thread that is stuck.

import { basename } from 'node:path';
import { signalNamed } from '../common/signal';
import type { RawAlive, RawHandle } from '../loop/alive';
import type { Site } from './sites';

/** Something that keeps the loop alive, and how many there are like it. */
export interface KeptAlive {
  /** libuv's name for a handle, or `request`. */
  type: string;
  /** Node's name for what owns it, or `null` if no owner is known. */
  resource: string | null;
  /** The function of Node's that made it, or ''. */
  api: string;
  /** What was seen of it, such as its port. It may be ''. */
  detail: string;
  count: number;
  site: Site | null;
  /** The line of a dependency's that made it, if one did. */
  dependency: Site | null;
}

export type Owner = Pick<KeptAlive, 'resource' | 'api' | 'site' | 'dependency'>;

export const NO_OWNER: Owner = { resource: null, api: '', site: null, dependency: null };

/** What JavaScript knows, and libuv does not. */
export interface Knowledge {
  /** By the address of the native object. */
  owners: ReadonlyMap<number, Owner>;
  /** Node has one libuv handle for all of its timers, one for immediates and one for workers. */
  timers: KeptAlive[];
  immediates: KeptAlive[];
  workers: KeptAlive[];
}

export function entry(type: string, owner: Owner, detail: string, count: number = 1): KeptAlive {
  const { resource, api, site, dependency } = owner;
  return { type, resource, api, detail, count, site, dependency };
}

/** For a thread in which no JavaScript could be run. */
function fromHandlesAlone({ handles }: RawAlive): Knowledge {
  const timers = handles.filter(({ runsNodesTimers }) => runsNodesTimers);
  return {
    owners: new Map(),
    timers: timers.map(() => entry('timer', { ...NO_OWNER, resource: 'Timeout' }, 'one or more')),
    immediates: handles
      .filter(({ type, addon }) => type === 'idle' && !addon)
      .map(() => entry('idle', NO_OWNER, '')),
    workers: [],
  };
}

function detailOf(handle: RawHandle, listeningPorts: ReadonlySet<number | undefined>): string {
  const { addon, local, remote, pid, signal, path, descriptor } = handle;
  if (addon) return `of the addon ${basename(addon)}`;
  if (remote && listeningPorts.has(local?.port)) return `connected on port ${local?.port}`;
  if (remote) return `connected to ${remote.host} port ${remote.port}`;
  if (local?.port) return `listening on port ${local.port}`;
  if (pid) return `pid ${pid}`;
  if (signal) return signalNamed(signal) ?? '';
  return path ?? (descriptor === undefined ? '' : `descriptor ${descriptor}`);
}

function group(entries: KeptAlive[]): KeptAlive[] {
  const groups = new Map<string, KeptAlive>();
  for (const each of entries) {
    const { type, resource, api, detail, site, dependency } = each;
    const key = [type, resource, api, detail, site?.file, site?.line, dependency?.file].join('\0');
    groups.set(key, { ...each, count: each.count + (groups.get(key)?.count ?? 0) });
  }
  return [...groups.values()].filter(({ count }) => count > 0);
}

export function describeAlive(
  raw: RawAlive,
  known: Knowledge = fromHandlesAlone(raw),
): KeptAlive[] {
  const { owners, timers, immediates, workers } = known;
  const ownerOf = ({ owner }: { owner: number }): Owner => owners.get(owner) ?? NO_OWNER;
  const isNodesOwn = (handle: RawHandle, type: string): boolean =>
    handle.type === type && !handle.addon && !owners.has(handle.owner);
  const forWorkers = workers.length > 0 && raw.handles.find((each) => isNodesOwn(each, 'async'));
  const isListedAlready = (handle: RawHandle): boolean =>
    handle.runsNodesTimers ||
    // It stays active to the end of the check phase, even when the last immediate has begun.
    isNodesOwn(handle, 'idle') ||
    handle === forWorkers ||
    // A worker's ports are referenced for as long as it is, and go with it.
    (workers.length > 0 && ownerOf(handle).api === 'Worker');
  const listeningPorts = new Set(
    raw.handles
      .filter(({ type, remote }) => type === 'tcp' && !remote)
      .map(({ local }) => local?.port),
  );
  const requests = [
    ...raw.requests.map((request) => entry('request', ownerOf(request), request.type)),
    ...raw.poolJobs.map((job) => entry('request', ownerOf(job), 'a job for the thread pool')),
  ];
  return group([
    ...timers,
    ...immediates,
    ...raw.handles
      .filter((handle) => !isListedAlready(handle))
      .map((handle) => entry(handle.type, ownerOf(handle), detailOf(handle, listeningPorts))),
    ...workers,
    ...requests,
    entry('request', NO_OWNER, '', raw.requestCount - requests.length),
  ]);
}
