// In the child: notes what enters and leaves each queue. It looks between callbacks: at Node's
// timers and immediates, and at libuv's own handles and requests.
import type { Known } from '../inside/origins';
import { dueNs, type Scheduled, type Timeout, usesPool } from '../inside/resources';
import { addressOf, listAlive } from '../loop/alive';
import { nowNs } from '../loop/clock';
import { host } from '../loop/host';
import type { Queue } from './events';
import type { Notebook } from './notebook';

interface Made {
  origin: Known;
  scheduledBy: number;
  position: number;
  timeNs: number;
}

interface Waiting extends Made {
  id: number;
  dueNs: number | null;
}

const SCHEDULED_QUEUES: Record<string, Queue> = {
  Timeout: 'timers',
  Immediate: 'immediates',
  TickObject: 'ticks',
  // It has no handle of its own, and waits until its one callback, which is for its exit.
  WORKER: 'io',
};

/** Up to this many are looked at after every callback. More take turns, so the cost stays linear. */
const AT_A_TIME = 64;

export class Waits {
  readonly #notebook: Notebook;
  /** The timers, immediates, ticks and workers that were made since the last look. */
  readonly #fresh = new Map<object, Made>();
  /** Those that are waiting, in the order in which they are next looked at. */
  readonly #scheduled = new Map<object, Waiting>();
  /** Native objects by address. Most never wait, so none is kept alive. */
  readonly #natives = new Map<number, Made & { reference: WeakRef<object> }>();
  /** The addresses of those that may have given the pool a job since the last look. */
  #poolCandidates: number[] = [];
  /** Waits by address. A request's ends with its callback, and a handle's when libuv drops it. */
  readonly #requests = new Map<number, number>();
  readonly #handles = new Map<number, number>();
  #count = 0;
  #changed = false;
  #skipsLeft = 0;

  constructor(notebook: Notebook) {
    this.#notebook = notebook;
  }

  made(origin: Known, resource: object, scheduledBy: number): void {
    const made = { origin, scheduledBy, position: host.position(), timeNs: nowNs() };
    this.#changed = true;
    if (origin.resource in SCHEDULED_QUEUES) {
      this.#fresh.set(resource, made);
      return;
    }
    const address = addressOf(resource);
    if (address === 0) return;
    this.#natives.set(address, { ...made, reference: new WeakRef(resource) });
    if (usesPool(origin.resource)) this.#poolCandidates.push(address);
  }

  /** A timer's callback has returned. If it is an interval, it waits again. */
  repeated(origin: Known, timer: object, scheduledBy: number): void {
    if (!(timer as Scheduled)._destroyed) this.made(origin, timer, scheduledBy);
  }

  /** A resource's callback is beginning. */
  called(resource: object, timeNs: number): void {
    const fresh = this.#fresh.get(resource);
    if (fresh) this.#schedule(resource, fresh);
    this.#unschedule(resource, timeNs);
    this.lookIfChanged();
    const address = addressOf(resource);
    const request = this.#requests.get(address);
    if (request !== undefined) this.#notebook.add({ type: 'waited', id: request, timeNs });
    this.#requests.delete(address);
    // A zlib stream gives the pool one job after another.
    if (this.#natives.get(address)?.origin.resource === 'ZLIB') this.#poolCandidates.push(address);
  }

  /** JavaScript has run that may have cleared a timer or closed a handle. */
  expectChange(): void {
    this.#changed = true;
  }

  lookIfChanged(): void {
    if (this.#changed) this.look();
  }

  look(): void {
    this.#changed = false;
    this.#lookAtScheduled();
    if (this.#natives.size > 0 && this.#skipsLeft-- <= 0) this.#lookAtNatives();
  }

  #lookAtScheduled(): void {
    const [position, timeNs] = [host.position(), nowNs()];
    let left = Math.min(this.#scheduled.size, AT_A_TIME);
    for (const [resource, waiting] of this.#scheduled) {
      if (left-- === 0) break;
      const cleared = (resource as Scheduled)._destroyed;
      if (cleared || (waiting.dueNs !== null && waiting.dueNs !== dueNs(resource as Timeout))) {
        this.#unschedule(resource, timeNs);
        if (!cleared) this.#fresh.set(resource, { ...waiting, position, timeNs }); // it has been refreshed
      } else if (this.#scheduled.size > AT_A_TIME) {
        this.#scheduled.delete(resource);
        this.#scheduled.set(resource, waiting);
      }
    }
    for (const [resource, made] of this.#fresh) {
      if (!(resource as Scheduled)._destroyed) this.#schedule(resource, made);
    }
    this.#fresh.clear();
  }

  #lookAtNatives(): void {
    const { handles, requests, poolJobs } = listAlive(this.#poolCandidates, { details: false });
    const timeNs = nowNs();
    this.#poolCandidates = [];
    this.#skipsLeft = Math.floor((handles.length + requests.length) / AT_A_TIME) * AT_A_TIME;
    const begin = (waits: Map<number, number>, queue: Queue, owners: { owner: number }[]): void => {
      for (const { owner } of owners) {
        const native = waits.has(owner) ? undefined : this.#natives.get(owner);
        const resource = native?.reference.deref();
        // The address may since have gone to an object that is not of interest.
        if (!native || !resource || addressOf(resource) !== owner) continue;
        waits.set(owner, this.#begin(native, queue, null));
        // This is the soonest that it can begin to wait again.
        Object.assign(native, { position: host.position(), timeNs });
      }
    };
    begin(this.#requests, 'pool', poolJobs);
    begin(this.#requests, 'io', requests);
    begin(this.#handles, 'io', handles);
    const active = new Set(handles.map(({ owner }) => owner));
    for (const [owner, id] of this.#handles) {
      if (active.has(owner)) continue;
      this.#handles.delete(owner);
      this.#notebook.add({ type: 'waited', id, timeNs });
    }
  }

  #schedule(resource: object, made: Made): void {
    this.#fresh.delete(resource);
    const queue = SCHEDULED_QUEUES[made.origin.resource] as Queue;
    const due = queue === 'timers' ? dueNs(resource as Timeout) : null;
    this.#unschedule(resource, made.timeNs);
    this.#scheduled.set(resource, { ...made, id: this.#begin(made, queue, due), dueNs: due });
  }

  #unschedule(resource: object, timeNs: number): void {
    const id = this.#scheduled.get(resource)?.id;
    if (id !== undefined) this.#notebook.add({ type: 'waited', id, timeNs });
    this.#scheduled.delete(resource);
  }

  #begin({ origin, ...made }: Made, queue: Queue, due: number | null): number {
    const { position, timeNs, scheduledBy } = made;
    const [id, number] = [++this.#count, this.#notebook.numberOf(origin)];
    this.#notebook.add({
      type: 'waits',
      id,
      origin: number,
      queue,
      position,
      timeNs,
      dueNs: due,
      scheduledBy,
    });
    return id;
  }
}
