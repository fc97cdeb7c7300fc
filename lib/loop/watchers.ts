import { addon } from './addon';
import { originNs, toEntry } from './clock';
import { dispose } from './dispose';
import { PHASES, type Phase, type PhaseEntry } from './phase';
import { checkChoice, checkFunction } from './validate';

export type PhaseListener = (entry: PhaseEntry) => void;

export interface Subscription extends Disposable {
  stop(): void;
}

interface Listening {
  mask: number;
  listener: PhaseListener;
}

const ALL_PHASES = (1 << PHASES.length) - 1;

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
    const mask = filtered ? 1 << checkChoice('phase', first, PHASES) : ALL_PHASES;
    const listener = (filtered ? second : first) as PhaseListener;
    checkFunction('listener', listener);
    originNs(); // measured now, not inside the first entry
    const added = { mask, listener };
    this.#listen([...this.#listening, added]);
    const stop = (): void => {
      if (added.mask === 0) return;
      added.mask = 0;
      this.#listen(this.#listening.filter((other) => other !== added));
    };
    return { stop, [dispose]: stop };
  }

  announce(packed: number, hrtimeNs: number): void {
    for (const { mask, listener } of this.#listening) {
      if (((mask >> (packed & 15)) & 1) === 0) continue;
      try {
        listener(toEntry(packed, hrtimeNs));
      } catch (error) {
        this.#onError(error);
      }
    }
  }

  /** Has the probe write to `cells` until the returned function is called. */
  addSink(kind: number, cells: Float64Array): () => void {
    const sink = addon.addSink(this.#loop, kind, cells);
    this.#sinks.add(sink);
    return () => {
      if (this.#sinks.delete(sink)) addon.removeSink(this.#loop, sink);
    };
  }

  /** Ends every watcher. What the sinks have written stays readable. */
  stopAll(): void {
    for (const sink of this.#sinks) addon.removeSink(this.#loop, sink);
    this.#sinks.clear();
    for (const listening of this.#listening) listening.mask = 0;
    this.#listen([]);
  }

  #listen(listening: readonly Listening[]): void {
    this.#listening = listening;
    addon.listen(
      this.#loop,
      listening.reduce((all, { mask }) => all | mask, 0),
    );
  }
}
