import type { Core } from './core';
import { type Cancellable, dispose } from './dispose';
import type { Callback } from './handles/handle';

/** A callback that is taken at most once: to be run, or to be cancelled. */
class Job implements Cancellable {
  declare callback: Callback | undefined;
  declare next: Job | undefined;
  declare private readonly queue: JobQueue;

  constructor(queue: JobQueue, callback: Callback) {
    this.callback = callback;
    this.next = undefined;
    this.queue = queue;
  }

  cancel(): void {
    if (this.callback === undefined) return;
    this.callback = undefined;
    this.queue.onTaken();
  }

  [dispose](): void {
    this.cancel();
  }
}

/**
 * The callbacks that share one handle. They run in order, in rounds, and one that is added during a
 * round waits for the next.
 */
export abstract class JobQueue {
  protected readonly core: Core;
  /** How many have been neither run nor cancelled. */
  protected count: number = 0;
  #first: Job | undefined;
  #last: Job | undefined;
  #lastOfRound: Job | undefined;

  constructor(core: Core) {
    this.core = core;
  }

  /** Called as the last is taken, and so before it runs. */
  protected abstract onEmpty(): void;

  add(callback: Callback): Cancellable {
    const job = new Job(this, this.core.inContext(callback));
    if (this.#last === undefined) this.#first = job;
    else this.#last.next = job;
    this.#last = job;
    this.count++;
    return job;
  }

  /** Runs one, and returns whether the round has more. Ticks can then run between the two. */
  runNext(): boolean {
    this.#lastOfRound ??= this.#last;
    while (this.#lastOfRound !== undefined) {
      const job = this.#shift();
      const { callback } = job;
      if (callback === undefined) continue;
      job.cancel();
      try {
        callback();
      } catch (error) {
        this.core.fail(error);
      }
      break;
    }
    return this.#lastOfRound !== undefined;
  }

  onTaken(): void {
    if (--this.count > 0) return;
    this.#first = this.#last = this.#lastOfRound = undefined;
    this.onEmpty();
  }

  #shift(): Job {
    const job = this.#first as Job;
    this.#first = job.next;
    job.next = undefined; // its holder must not keep the others alive
    if (job === this.#last) this.#last = undefined;
    if (job === this.#lastOfRound) this.#lastOfRound = undefined;
    return job;
  }
}
