// Makes a timer or an immediate late. They can be late only together, so the whole thread pauses,
// as it would if the system ran something else.
import { host } from '../../loop/host';
import { sleep } from '../../loop/system';
import { CLOCK_MARGIN_MS, type Scheduled } from '../resources';
import type { Delay, Stage } from './delay';
import type { Change } from './events';
import { dueMs, durationMs, nextName, nowMs, type Source, subjectOf } from './sources';

export function pause(ms: number, stage: Stage): void {
  const pauseMs = Math.max(0, Math.min(ms, stage.leftMs));
  stage.leftMs -= pauseMs;
  sleep(pauseMs);
}

export class Paused implements Delay {
  readonly change: Change;
  readonly source: Source;
  readonly late: boolean = false;
  readonly holding: boolean = false;
  over: boolean = false;
  readonly #stage: Stage;
  #running = false;
  #skipping = false;
  #polledMs = nowMs();

  constructor(change: Change, source: Source, stage: Stage) {
    this.change = change;
    this.source = source;
    this.#stage = stage;
  }

  /** An interval is given its next deadline only when its callback has returned. */
  get #dueInMs(): number {
    if ((this.source.resource as Scheduled)._destroyed) return Infinity;
    return this.source.kind === 'timer' ? dueMs(this.source) - nowMs() : 0;
  }

  onEvent(name: string): void {
    if (name !== this.change.event) return;
    this.#running = true;
    const { way, until } = this.change;
    if (way === 'slow') this.#pause(until, 0);
    // It fell due in the middle of a pass.
    else if (way === 'timers' && this.source.kind === 'timer') this.#pauseOnce();
    else this.end();
  }

  onReturn(): void {
    if (!this.#running) return;
    this.#pause('', this.change.ms);
    this.end();
  }

  beforeTimers(): void {
    if (this.#dueInMs > CLOCK_MARGIN_MS) return;
    if (this.change.way === 'timers') this.#pauseOnce();
    if (this.change.way !== 'skip' || this.#isAnotherOverdue()) return;
    this.#skipping = true;
    host.holdTimers(true);
    this.#stage.applied(this.change, subjectOf(this.source));
  }

  beforePoll(): number {
    this.#polledMs = nowMs();
    if (this.#skipping) this.end();
    if (this.change.way !== 'poll') return Infinity;
    // Once a timer is due there is no poll before it, so this must begin well before then.
    const leadMs = Math.min(20, 3 + 0.8 * durationMs(this.source));
    if (this.#dueInMs > leadMs) return this.#dueInMs - leadMs + 1;
    this.#pauseOnce();
    return 0; // the loop's clock is now behind
  }

  end(): void {
    if (this.#skipping) host.holdTimers(false);
    this.#skipping = false;
    this.over = true;
  }

  /**
   * A skip keeps every timer out of a pass. That cannot happen to one which was set since the last
   * poll and has fallen due during the work that followed.
   */
  #isAnotherOverdue(): boolean {
    const { sources, holds } = this.#stage;
    return sources
      .pending(holds.requests, Infinity)
      .some(
        (each) =>
          each.kind === 'timer' &&
          each !== this.source &&
          dueMs(each) - durationMs(each) >= this.#polledMs - CLOCK_MARGIN_MS &&
          dueMs(each) + CLOCK_MARGIN_MS < nowMs(),
      );
  }

  #pauseOnce(): void {
    this.#pause(this.change.until, this.change.ms);
    this.end();
  }

  /** Until a timer is due or, if there is none of that name, for `ms` after its own event is. */
  #pause(until: string, ms: number): void {
    const { sources, holds } = this.#stage;
    const rival = sources
      .pending(holds.requests, Infinity)
      .find((each) => nextName(each) === until);
    const ownMs = this.#running ? 0 : Math.max(0, this.#dueInMs);
    const waitMs = rival?.kind === 'timer' ? Math.max(ownMs, dueMs(rival) - nowMs()) : ownMs + ms;
    this.#stage.applied(this.change, subjectOf(this.source));
    pause(waitMs + CLOCK_MARGIN_MS, this.#stage);
  }
}
