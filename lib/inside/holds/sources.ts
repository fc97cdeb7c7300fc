// Knows the program's timers, immediates, jobs and handles, and which event each will give next.
import { addressOf, isNative } from '../../loop/alive';
import { nowNs } from '../../loop/clock';
import { isTestRunners } from '../code';
import type { Known } from '../origins';
import {
  carrierOf,
  dueNs,
  isNodesChore,
  type Scheduled,
  type Timeout,
  usesPool,
} from '../resources';
import { newSlot } from '../slot';
import { type EventKind, isScheduled, type Rivals, type Subject } from './events';
import type { EventNamer, Lineage } from './names';

export interface Source {
  kind: EventKind;
  lineage: Lineage;
  origin: Known;
  resource: object;
  madeMs: number;
  /** How many events and timers passes there had been when it was made. */
  eventsBefore: number;
  passesBefore: number;
  /** How many events it has given, and the pass of the last. */
  count: number;
  lastPass: number;
  /** For a port: the other end, if that was made here too, or `own` if it must never be held. */
  peer?: Source | 'own';
}

const KINDS: Record<string, EventKind> = {
  Timeout: 'timer',
  Immediate: 'immediate',
  TCPWRAP: 'read',
  TCPSERVERWRAP: 'read',
  PIPEWRAP: 'read',
  PIPESERVERWRAP: 'read',
  UDPWRAP: 'read',
  FSEVENTWRAP: 'read',
  TCPCONNECTWRAP: 'connect',
  PIPECONNECTWRAP: 'connect',
  PROCESSWRAP: 'exit',
  WORKER: 'exit',
  MESSAGEPORT: 'message',
  SIGNALWRAP: 'signal',
};

/** What node:test does for itself is not the program's, though the program's call led to it. */
const RUNNERS_APIS = /^(test|it|describe|suite)$/;

/** No more than this many are looked at for each event, so that the cost stays linear. */
const MAX_RIVALS = 256;
const FIRST_TIMERS = 3;

export const nowMs = (): number => nowNs() / 1e6;

export function dueMs({ resource }: Source): number {
  return dueNs(resource as Timeout) / 1e6;
}

export function durationMs({ kind, resource }: Source): number {
  return kind === 'timer' ? (resource as Timeout)._idleTimeout : 0;
}

export function subjectOf({ origin, lineage, kind }: Source): Subject {
  return { resource: origin.resource, api: origin.api, site: lineage.site, kind };
}

export function nextName({ lineage, count }: Source): string {
  return count === 0 ? lineage.name : `${lineage.name}=${count + 1}`;
}

/** A message that a thread sends itself is sure to come in the next poll. */
export function isHoldable(source: Source): boolean {
  const { kind, origin, peer } = source;
  if (kind === 'message') return peer !== 'own' && !(peer && addressOf(peer.resource) !== 0);
  return !isScheduled(source) && origin.resource !== 'WORKER';
}

export class Sources {
  readonly #namer: EventNamer;
  readonly #maxDelayMs: number;
  readonly #lineages = newSlot<Lineage>();
  readonly #sources = newSlot<Source>();
  readonly #pending = new Set<Source>();
  /** Of the callback that is running, or that the running promise jobs follow, if it is known. */
  #parent: Lineage | undefined;
  /** The source that was made last, if nothing at all has been made since. */
  #latest: Source | undefined;

  constructor(namer: EventNamer, maxDelayMs: number) {
    this.#namer = namer;
    this.#maxDelayMs = maxDelayMs;
  }

  /** Whether the running code follows from something that is known here. */
  get inKnownCallback(): boolean {
    return this.#parent !== undefined;
  }

  /** Names any resource of the program's, and returns its source if the loop will call it. */
  add(
    origin: Known,
    resource: object,
    eventsBefore: number,
    passesBefore: number,
  ): Source | undefined {
    const [previous, site] = [this.#latest, origin.site ?? origin.dependency];
    this.#latest = undefined;
    const { api, dependency } = origin;
    if (!site || origin.makingOutput || isNodesChore(resource)) return undefined;
    if (dependency ? isTestRunners(dependency.file) : RUNNERS_APIS.test(api)) return undefined;
    const kind = usesPool(origin.resource) && isNative(resource) ? 'job' : KINDS[origin.resource];
    const lineage = this.#namer.name(origin, site, kind ?? 'step', this.#parent);
    this.#lineages.set(resource, lineage);
    if (!kind) return undefined;
    const source: Source = {
      ...{ kind, lineage, origin, resource, eventsBefore, passesBefore },
      ...{ madeMs: nowMs(), count: 0, lastPass: -1 },
    };
    if (kind === 'message') {
      // A worker's first port carries Node's own messages, and any thread may broadcast.
      if (previous?.origin.resource === 'WORKER' || api === 'BroadcastChannel') source.peer = 'own';
      else if (previous?.kind === 'message' && !previous.peer)
        [source.peer, previous.peer] = [previous, source];
    }
    this.#sources.set(resource, source);
    this.#pending.add(source);
    this.#latest = source;
    return source;
  }

  /** A resource's callback is beginning. Returns the source that it is a callback of. */
  enter(resource: object): Source | undefined {
    const source = this.#sources.get(carrierOf(resource));
    this.#parent = this.#lineages.get(resource) ?? source?.lineage;
    this.#latest = undefined;
    if (!source) return undefined;
    // A zlib stream gives the pool one job after another.
    if (source.origin.resource === 'ZLIB') this.#pending.add(source);
    else if (['job', 'connect', 'exit'].includes(source.kind)) this.#pending.delete(source);
    return source;
  }

  /** Whether it is a timer that a delay could wait for. Longer ones are watchdogs. */
  isReachable(source: Source): boolean {
    return source.kind === 'timer' && durationMs(source) <= this.#maxDelayMs;
  }

  /** Those that may yet give an event, oldest first. `requests` is how many the loop has. */
  pending(requests: number, limit: number = MAX_RIVALS): Source[] {
    const found: Source[] = [];
    for (const source of this.#pending) {
      const { kind, resource } = source;
      const over = isScheduled(source)
        ? (resource as Scheduled)._destroyed
        : addressOf(resource) === 0 || (requests === 0 && (kind === 'job' || kind === 'connect'));
      if (over) this.#pending.delete(source);
      else if (found.push(source) === limit) break;
    }
    return found;
  }

  rivalsOf(source: Source, requests: number): Rivals {
    const now = nowMs();
    const others = this.pending(requests).filter(
      (each) => each !== source && (each.kind !== 'timer' || this.isReachable(each)),
    );
    const timers = others
      .filter(({ kind }) => kind === 'timer')
      .map((timer) => ({
        name: nextName(timer),
        dueInMs: Math.ceil(dueMs(timer) - now),
        durationMs: durationMs(timer),
      }))
      .sort((a, b) => a.dueInMs - b.dueInMs);
    timers.splice(FIRST_TIMERS, timers.length - FIRST_TIMERS - 1);
    const has = (...kinds: EventKind[]): boolean => others.some(({ kind }) => kinds.includes(kind));
    return {
      timers,
      work: has('job', 'connect', 'exit', 'immediate'),
      channels: has('read', 'message', 'signal'),
      signature: [...new Set(others.map(({ lineage }) => lineage.group))]
        .sort()
        .slice(0, 16)
        .join(),
    };
  }
}
