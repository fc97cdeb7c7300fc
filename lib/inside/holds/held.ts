// Keeps one event back in libuv, for as long as something could still overtake it.
import { countUp } from '../../common/count';
import { addressOf } from '../../loop/alive';
import type { Hold, HoldKind } from '../../loop/holds';
import type { Delay, Stage } from './delay';
import { type Change, type EventKind, MAX_BEATS } from './events';
import { dueMs, isHoldable, nowMs, type Source, subjectOf } from './sources';

/** How long each kind of source is given to show itself, after the last event. */
const PATIENCE_MS: Partial<Record<EventKind, number>> = {
  read: 3,
  signal: 3,
  message: 3,
  connect: 30,
  job: 30,
  exit: 100,
};

/** A job lets itself go this long after it should have been let go, in case the loop is blocked. */
const SLACK_MS = 50;

export class Held implements Delay {
  readonly change: Change;
  readonly source: Source;
  over: boolean = false;
  readonly #stage: Stage;
  #hold: Hold | undefined;
  /** When the event would have come, and when the last other one did. */
  #fromMs: number | undefined;
  #lastEventMs = 0;
  #satisfied = false;
  readonly #beats = new Map<string, number>();

  constructor(change: Change, source: Source, stage: Stage) {
    this.change = change;
    this.source = source;
    this.#stage = stage;
    if (source.kind === 'job') this.#open();
  }

  get late(): boolean {
    return this.#fromMs !== undefined && !this.over;
  }

  get holding(): boolean {
    return this.late && this.#hold !== undefined;
  }

  onMade(): void {
    if (this.source.kind === 'job') this.#tend();
  }

  onCallback(): void {
    if (this.late || this.source.kind !== 'job') return;
    this.#open(); // any callback may give a zlib stream its next job
    this.#tend();
  }

  onEvent(name: string, source: Source): void {
    if (source === this.source) this.end();
    if (!this.holding) return;
    countUp(this.#beats, source.lineage.group);
    this.#lastEventMs = nowMs();
    this.#satisfied ||= name === this.change.until;
  }

  beforePoll(others: Delay[]): number {
    const { kind, resource } = this.source;
    if (addressOf(resource) === 0) this.end();
    if (this.over || this.late !== this.holding || !isHoldable(this.source)) return Infinity;
    if (kind !== 'job') this.#open();
    const found = this.#tend();
    if (kind === 'job' && !found) this.#letGo(); // no other job may be kept waiting meanwhile
    // Only a descriptor and a child do not wake the loop when they arrive.
    if (!this.holding)
      return kind === 'read' || kind === 'connect' || kind === 'exit' ? 1 : Infinity;
    const waitMs = this.#satisfied ? 0 : this.#waitMs(others);
    if (waitMs > 0) return Math.ceil(waitMs);
    this.#letGo();
    return Infinity;
  }

  end(): void {
    this.#letGo();
    this.over = true;
  }

  #open(): void {
    const { kind, resource } = this.source;
    const jobKind = this.change.way === 'start' ? 'start' : 'finish';
    this.#hold ??= this.#stage.holds.open(
      kind === 'job' ? jobKind : (kind as HoldKind),
      addressOf(resource),
      Math.max(0, this.#stage.leftMs) + SLACK_MS,
    );
  }

  #letGo(): void {
    if (this.holding) this.#stage.leftMs -= nowMs() - (this.#fromMs as number);
    this.#hold?.release();
    this.#hold = undefined;
  }

  /** Returns whether there is anything to hold. */
  #tend(): boolean {
    const state = this.#hold?.tend() ?? 'absent';
    // A job that is caught is as good as held, and others may finish before its thread says so.
    const begins = state === 'arrived' || (state === 'set' && this.source.kind === 'job');
    if (begins && this.#fromMs === undefined) {
      this.#lastEventMs = this.#fromMs = nowMs();
      this.#stage.applied(this.change, subjectOf(this.source));
    }
    return state !== 'absent';
  }

  /** How much longer something else could come, as things stand. */
  #waitMs(others: Delay[]): number {
    const { sources, holds, leftMs } = this.#stage;
    const held = [this, ...others.filter(({ holding }) => holding)].map(({ source }) => source);
    const heldRequests = held.filter(({ kind }) => kind === 'job' || kind === 'connect').length;
    const hasRequests = holds.requests > heldRequests;
    const [now, limitMs] = [nowMs(), (this.#fromMs as number) + leftMs];
    let untilMs = 0;
    for (const source of sources.pending(holds.requests, Infinity)) {
      const { kind, lineage } = source;
      if (held.includes(source) || ((kind === 'job' || kind === 'connect') && !hasRequests))
        continue;
      if (kind === 'immediate') {
        untilMs = Math.max(untilMs, now + 1);
      } else if (kind !== 'timer') {
        const patienceMs = Math.max(PATIENCE_MS[kind] ?? 0, this.change.ms);
        untilMs = Math.max(untilMs, this.#lastEventMs + patienceMs);
      } else if (sources.isReachable(source) && dueMs(source) <= limitMs) {
        const wanted =
          this.change.until !== '' || (this.#beats.get(lineage.group) ?? 0) < MAX_BEATS;
        if (wanted) untilMs = Math.max(untilMs, dueMs(source) + 1, now + 1);
      }
    }
    return Math.min(untilMs, limitMs) - now;
  }
}
