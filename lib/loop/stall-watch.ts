import { threadId } from 'node:worker_threads';
import { checkStatus } from '../common/errors';
import { addon } from './addon';
import type { Finding } from './findings';
import { asOwnWork } from './own-work';
import { rewind } from './phase';
import type { Watchers } from './watchers';

export interface StallWatchOptions {
  /** Work in one phase is found from this length. With `Infinity`, nothing is sampled or found. */
  thresholdNs: number;
  stuckNs?: number;
  contexts?: boolean;
  /** As `StallWatch::Options` in native/stalls/stall_watch.h describes it. */
  forAgent?: boolean;
}

/** Adds the stack as it is now to the samples of this thread's watches. */
export const sampleNow: () => void = addon.sampleNow;

/** The native search for stalls on this thread's loop. */
export class StallWatch {
  readonly id: number;
  readonly #onFound: (findings: Finding[]) => void;
  readonly #skippedIterations: number;
  #closed = false;

  /** It takes the host's watchers. `onFound` is called as the loop enters the phase after a finding, and is own work. */
  constructor(
    { watched }: Watchers,
    options: StallWatchOptions,
    onFound: (findings: Finding[]) => void,
  ) {
    const { thresholdNs, stuckNs = Infinity, contexts = false, forAgent = false } = options;
    this.#onFound = onFound;
    this.#skippedIterations = watched.skippedIterations;
    const deliver = (): void => this.#deliver();
    const id = addon.watchStalls(thresholdNs, stuckNs, threadId, contexts, forAgent, deliver);
    this.id = checkStatus(id, 'watch');
  }

  /** Ends the visit that is under way, delivers what is left, and finds nothing more. */
  finish(): void {
    if (this.#closed) return;
    addon.finishStalls(this.id);
    this.#deliver();
  }

  close(): void {
    if (!this.#closed) asOwnWork(() => addon.close(this.id));
    this.#closed = true;
  }

  #deliver(): void {
    asOwnWork(() => {
      const findings: Finding[] = JSON.parse(addon.takeFindings(this.id));
      const contexts = addon.takeContexts(this.id);
      let next = 0;
      for (const finding of findings) {
        if (finding.kind !== 'work') continue;
        finding.position = rewind(finding.position, this.#skippedIterations);
        for (const seen of finding.notes?.contexts ?? []) seen.context = contexts[next++];
      }
      if (findings.length > 0) this.#onFound(findings);
    });
  }
}
