// Reports a thread's events and carries out a plan, from when it is made until it is stopped.
import { parentPort } from 'node:worker_threads';
import { Holds } from '../../loop/holds';
import { host } from '../../loop/host';
import { unpack } from '../../loop/phase';
import { type Running, watchCallbacks } from '../callbacks';
import type { Known, Origin } from '../origins';
import { realProcess } from '../resources';
import type { Delay, Stage } from './delay';
import {
  type Change,
  isHold,
  isScheduled,
  type LoopEvent,
  type Plan,
  type Report,
  type Subject,
} from './events';
import { Held } from './held';
import { EventNamer } from './names';
import { Paused, pause } from './paused';
import { REPLY_PAUSE_MS, slowReplies } from './replies';
import {
  dueMs,
  durationMs,
  isHoldable,
  nextName,
  nowMs,
  type Source,
  Sources,
  subjectOf,
} from './sources';

export interface SteeringOptions {
  /** Files are named relative to this. */
  folder: string;
  report(report: Report): void;
  /** Whether what is being made is to be steered. `follows` says that it is in the callback of one that is. */
  accepts(origin: Origin, follows: boolean): boolean;
}

const MAX_EVENTS = 50_000;
/** What watching adds between the making of a timer and the timers pass. */
const OVERHEAD_MS = 0.3;

export class Steering implements Stage {
  readonly sources: Sources;
  readonly holds: Holds = new Holds();
  leftMs: number;
  readonly #options: SteeringOptions;
  readonly #namer: EventNamer;
  /** The changes whose events have yet to be next. */
  readonly #changes: Set<Change>;
  readonly #stops: (() => void)[];
  #delays: Delay[] = [];
  #events = 0;
  #passes = 0;
  /** Whether, by the true clock, no timer had to be due in this pass. */
  #dueByLuck = false;
  #awake = false;
  #slowReplies: number;
  #hearsSignals = false;
  /** Whether a signal that comes now was caught with no JavaScript running, and so is not the thread's own. */
  #signalIsForeign = false;

  constructor(plan: Plan, options: SteeringOptions) {
    const { changes, maxDelayMs } = plan;
    this.#slowReplies = slowReplies(plan);
    this.leftMs = maxDelayMs;
    this.#options = options;
    this.#namer = new EventNamer(options.folder);
    this.#changes = new Set(changes);
    this.sources = new Sources(this.#namer, maxDelayMs);
    const watchers = host.watch();
    // A pool thread that is still held would keep the process from ending.
    const atExit = (): void => this.stop();
    realProcess.prependListener('exit', atExit);
    this.#stops = [
      () => realProcess.off('exit', atExit),
      // Since 1.48 libuv has chosen the due timers by the time of the timers entry, so that is too late.
      watchers.listen(['close'], () => this.beforeTimers(), false),
      watchers.listen(['poll'], () => this.#beforePoll(), false),
      watchCallbacks({
        made: (origin, resource) => this.#made(origin, resource),
        before: (running) => this.#before(running),
        after: () => this.#each((delay) => delay.onReturn?.()),
      }),
    ];
  }

  applied({ event }: Change, subject: Subject): void {
    this.#options.report({ type: 'applied', event, subject });
  }

  /** Reports that this thread is about to run its script. */
  boot(file: string): void {
    const site = { name: '(anonymous)', file, line: 1 };
    const name = `${this.#namer.placeOf(site)}::thread`;
    const change = [...this.#changes].find(({ event }) => event === name);
    const subject: Subject = { resource: '', api: '', site, kind: 'thread' };
    if (change) {
      this.applied(change, subject);
      pause(change.ms, this);
    }
    const event: LoopEvent = {
      ...{ name, group: name, subject },
      ...{ holdable: false, contested: false, overlapped: false, during: [] },
      ...{ madeMs: nowMs(), timeMs: nowMs(), durationMs: 0, pass: 0 },
      rivals: { timers: [], work: false, channels: false, signature: '' },
    };
    this.#options.report({ type: 'event', event });
  }

  /** No phase entry precedes a run's first timers pass, so the owner must then call this. */
  beforeTimers(): void {
    const now = nowMs();
    const pending = this.sources.pending(this.holds.requests);
    const isSurelyDue = (timer: Source): boolean =>
      now > Math.max(dueMs(timer), timer.madeMs + durationMs(timer)) + OVERHEAD_MS;
    this.#dueByLuck =
      pending.some(({ kind }) => kind === 'immediate') &&
      !pending.some((source) => source.kind === 'timer' && isSurelyDue(source));
    this.#passes++;
    this.#each((delay) => delay.beforeTimers?.());
  }

  /** Releases everything. */
  stop(): void {
    this.#changes.clear();
    this.#each((delay) => delay.end());
    this.holds.close();
    for (const stop of this.#stops.splice(0)) stop();
  }

  #each(action: (delay: Delay) => void): void {
    if (this.#delays.length === 0) return;
    for (const delay of this.#delays) if (!delay.over) action(delay);
    this.#delays = this.#delays.filter(({ over }) => !over);
  }

  #made(origin: Known, resource: object): void {
    this.#each((delay) => delay.onMade?.());
    if (!this.#options.accepts(origin, this.sources.inKnownCallback)) return;
    const source = this.sources.add(origin, resource, this.#events, this.#passes);
    this.#hearsSignals ||= source?.kind === 'signal';
    if (source) this.#arm(source);
  }

  #arm(source: Source): void {
    const scheduled = isScheduled(source);
    for (const change of this.#changes) {
      if (
        change.event !== nextName(source) ||
        (isHold(change) === scheduled && change.way !== 'slow')
      )
        continue;
      this.#changes.delete(change);
      this.#delays.push(new (isHold(change) ? Held : Paused)(change, source, this));
    }
  }

  #before({ resource, position }: Running): void {
    if (resource === parentPort && this.#slowReplies-- > 0) pause(REPLY_PAUSE_MS, this);
    const source = this.sources.enter(resource);
    this.#each((delay) => delay.onCallback?.());
    this.#signalIsForeign &&= source?.kind === 'signal';
    if (!source) return;
    const closing = unpack(position).phase === 'close';
    const repeats = source.kind === 'timer' || source.kind === 'job';
    if (!closing && !repeats && source.lastPass === this.#passes) return;
    const name = closing ? `${source.lineage.name}=close` : nextName(source);
    this.#each((delay) => delay.onEvent(name, source));
    this.#report(name, source, closing);
    this.#signalIsForeign = false;
    source.count++;
    source.lastPass = this.#passes;
    this.#arm(source);
  }

  #report(name: string, source: Source, closing: boolean): void {
    if (this.#events++ === MAX_EVENTS) this.#options.report({ type: 'full' });
    if (this.#events > MAX_EVENTS) return;
    const { kind, lineage, madeMs } = source;
    const event: LoopEvent = {
      ...{ name, group: lineage.group },
      subject: { ...subjectOf(source), kind: closing ? 'close' : kind },
      holdable: !closing && isHoldable(source) && (kind !== 'signal' || this.#signalIsForeign),
      contested: kind === 'timer' ? this.#dueByLuck : source.passesBefore < this.#passes,
      ...{ madeMs, timeMs: nowMs(), durationMs: durationMs(source), pass: this.#passes },
      overlapped: source.count === 0 && source.eventsBefore < this.#events - 1,
      rivals: this.sources.rivalsOf(source, this.holds.requests),
      during: this.#delays.filter(({ late }) => late).map(({ change }) => change.event),
    };
    this.#options.report({ type: 'event', event });
  }

  #beforePoll(): void {
    this.#signalIsForeign = this.#hearsSignals && !this.holds.hasSignal;
    if (this.#delays.length === 0 && !this.#awake) return;
    let wakeMs = Infinity;
    this.#each((delay) => {
      const others = this.#delays.filter((other) => other !== delay);
      wakeMs = Math.min(wakeMs, delay.beforePoll(others));
    });
    this.#awake = wakeMs !== Infinity;
    // What is held would have come by now, so the loop must not end without it.
    this.holds.wakeIn(
      wakeMs,
      this.#delays.some(({ holding }) => holding),
    );
  }
}
