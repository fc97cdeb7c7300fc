import { checkChoice, checkFunction } from '../common/validate';
import { addon, HOST } from './addon';
import { originNs, toEntry } from './clock';
import { dispose } from './dispose';
import { PHASES, type Phase, type PhaseEntry } from './phase';

export type PhaseListener = (entry: PhaseEntry) => void;

/** Takes an entry as the addon reports it. `sleptNs` is all the loop's sleep so far. */
export type RawListener = (position: number, hrtimeNs: number, sleptNs: number) => void;

export interface Subscription extends Disposable {
  stop(): void;
}

interface Listening {
  mask: number;
  listener: RawListener;
  /** Whether ticks run after it on the host. An agent's must not run the watched program's. */
  drains: boolean;
}

export function phaseMask(phases: readonly Phase[]): number {
  return phases.reduce((mask, phase) => mask | (1 << checkChoice('phase', phase, PHASES)), 0);
}

/** The listeners and native sinks of one loop's probe. */
export class Watchers {
  readonly #loop: number;
  readonly #onError: (error: unknown) => void;
  readonly #sinks = new Set<number>();
  /** Replaced, never changed, so that a listener may subscribe during an announcement. */
  #listening: readonly Listening[] = [];

  constructor(loop: number, onError: (error: unknown) => void) {
    this.#loop = loop;
    this.#onError = onError;
  }

  /** Takes the arguments of either form of `onPhase`. */
  subscribe(first: Phase | PhaseListener, second?: PhaseListener): Subscription {
    const filtered = typeof first === 'string' || second !== undefined;
    const mask = phaseMask(filtered ? [first as Phase] : PHASES);
    const listener = (filtered ? second : first) as PhaseListener;
    checkFunction('listener', listener);
    originNs(); // measured now, not inside the first entry
    const stop = this.listen(mask, (position, hrtimeNs) => listener(toEntry(position, hrtimeNs)));
    return { stop, [dispose]: stop };
  }

  /** Returns the function that stops it. */
  listen(mask: number, listener: RawListener, drains: boolean = true): () => void {
    const added = { mask, listener, drains };
    this.#update([...this.#listening, added]);
    return () => this.#remove((listening) => listening === added);
  }

  readonly announce: RawListener = (position, hrtimeNs, sleptNs) => {
    for (const { mask, listener } of this.#listening) {
      if (((mask >> (position & 15)) & 1) === 0) continue;
      try {
        listener(position, hrtimeNs, sleptNs);
      } catch (error) {
        this.#onError(error);
      }
    }
  };

  /** Has the probe write to `cells`. The result ends that, and says whether it was still going on. */
  addSink(kind: number, cells: Float64Array): () => boolean {
    const sink = addon.addSink(this.#loop, kind, cells);
    this.#sinks.add(sink);
    return () => {
      const active = this.#sinks.delete(sink);
      if (active) addon.removeSink(this.#loop, sink);
      return active;
    };
  }

  /** Ends every watcher. What the sinks have written stays readable. */
  stopAll(): void {
    for (const sink of this.#sinks) addon.removeSink(this.#loop, sink);
    this.#sinks.clear();
    this.#remove(() => true);
  }

  #remove(matches: (listening: Listening) => boolean): void {
    const removed = this.#listening.filter(matches);
    // With nothing left to remove the loop may be closed, and its number another's.
    if (removed.length === 0) return;
    for (const listening of removed) listening.mask = 0;
    this.#update(this.#listening.filter(({ mask }) => mask !== 0));
  }

  #update(listening: readonly Listening[]): void {
    this.#listening = listening;
    addon.listen(
      this.#loop,
      listening.reduce((all, { mask }) => all | mask, 0),
    );
    if (this.#loop === HOST) addon.setDraining(listening.some(({ drains }) => drains));
  }
}
