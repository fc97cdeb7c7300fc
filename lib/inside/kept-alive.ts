import { executionAsyncResource } from 'node:async_hooks';
import { addressOf, listAlive } from '../loop/alive';
import { nowNs } from '../loop/clock';
import { describeAlive, entry, type KeptAlive, NO_OWNER, type Owner } from './alive';
import { type Known, living, originOf } from './origins';
import { dueNs, type Scheduled, type Timeout, usesPool, type WorkerHandle } from './resources';

/** Node's own lists of its native objects. They name owners whose origins were not tracked. */
function untrackedResources(): object[] {
  const node = process as { _getActiveHandles?(): object[]; _getActiveRequests?(): object[] };
  // A socket, a child or a watcher is listed in place of its native handle, which is one of its fields.
  const fieldsOf = (owner: object): unknown[] =>
    Reflect.ownKeys(owner).map((key) => Object.getOwnPropertyDescriptor(owner, key)?.value);
  return [...(node._getActiveHandles?.() ?? []), ...(node._getActiveRequests?.() ?? [])]
    .flatMap((owner) => [owner, ...fieldsOf(owner)])
    .filter((value): value is object => typeof value === 'object' && value !== null);
}

/** The timers from one line with one interval make one entry, which gives the first deadline. */
function timerEntries(timers: Timeout[]): KeptAlive[] {
  const groups = new Map<string, { first: Timeout; count: number }>();
  for (const timer of timers) {
    const { api, site, dependency } = originOf(timer);
    const key = `${api} ${site?.file} ${site?.line} ${dependency?.file} ${timer._repeat}`;
    const { first = timer, count = 0 } = groups.get(key) ?? {};
    groups.set(key, { first: dueNs(timer) < dueNs(first) ? timer : first, count: count + 1 });
  }
  const running = executionAsyncResource();
  return [...groups.values()].map(({ first, count }) => {
    const dueInMs = Math.max(0, Math.round((dueNs(first) - nowNs()) / 1e6));
    // An interval is given its next deadline only when its callback has returned.
    const due =
      first !== running &&
      Number.isFinite(dueInMs) &&
      `${count > 1 ? 'the first ' : ''}due in ${dueInMs} ms`;
    const detail = [due, first._repeat && `every ${first._repeat} ms`].filter(Boolean).join(', ');
    return entry('timer', originOf(first), detail, count);
  });
}

/** Exactly what libuv counts as keeping this thread's loop alive, with the origins that are known. */
export function keptAlive(): KeptAlive[] {
  const tracked = living.items();
  const named = (name: string): object[] =>
    tracked.filter((each) => originOf(each).resource === name);
  const owners = new Map<number, Known>();
  for (const resource of [...untrackedResources(), ...tracked]) {
    const address = addressOf(resource);
    if (address !== 0) owners.set(address, originOf(resource));
  }
  const poolObjects = [...owners].filter(([, { resource }]) => usesPool(resource));
  const raw = listAlive(poolObjects.map(([address]) => address));

  // Node counts a timeout until its callback has returned, though it keeps nothing alive by then.
  const running = executionAsyncResource() as Timeout;
  const ending =
    originOf(running).resource === 'Timeout' &&
    !running._repeat &&
    !running._destroyed &&
    running.hasRef();
  const referenced = <T extends Scheduled>(name: string): T[] =>
    (named(name) as T[]).filter(
      (each) => each.hasRef() && !(ending && each === (running as Scheduled)),
    );
  const [timers, immediates] = [referenced<Timeout>('Timeout'), referenced('Immediate')];
  const counted = process.getActiveResourcesInfo();
  const others = (type: string, resource: string, listed: number): KeptAlive[] => {
    const count = counted.filter((name) => name === resource).length - listed;
    const owner: Owner = { ...NO_OWNER, resource };
    return count > 0 ? [entry(type, owner, '', count)] : [];
  };

  return describeAlive(raw, {
    owners,
    timers: [
      ...timerEntries(timers),
      ...others('timer', 'Timeout', timers.length + Number(ending)),
    ],
    immediates: [
      ...immediates.map((each) => entry('idle', originOf(each), '')),
      ...others('idle', 'Immediate', immediates.length),
    ],
    workers: (named('WORKER') as WorkerHandle[])
      .filter((worker) => worker.onexit && addressOf(worker) !== 0 && worker.hasRef?.())
      .map((worker) => entry('async', originOf(worker), `thread ${worker.threadId}`)),
  });
}
