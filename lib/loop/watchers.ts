import { checkChoice, checkFunction } from '../common/validate';
import { addon } from './addon';
import { originNs } from './clock';
import { dispose } from './dispose';
import { PHASES, type Phase, type PhaseEntry, phaseIndex, rewind, unpack } from './phase';

export type PhaseListener = (entry: PhaseEntry) => void;

/** Takes an entry as the addon reports it. `sleptNs` is all the loop's sleep so far. */
export type RawListener = (position: number, timeNs: number, sleptNs: number) => void;

export interface Subscription extends Disposable {
  stop(): void;
}

export interface Sink {
  /** Has it add what has not ended to its cells. Returns false if it has ended itself. */
  refresh(): boolean;
  end(): void;
}

interface Listening {
  serial: number;
  listener: RawListener;
}

/** The probe that a set of watchers is on: a private loop's, or the host's through an attachment. */
export interface Watched {
  /** The number of the loop or the attachment. */
  readonly id: number;
  /** How many iterations the probe had counted for others before this owner came. */
  readonly skippedIterations: number;
  /** Asks for `announce` to be called at the entry to the phases in `mask`. */
  listen(mask: number, drains: boolean): void;
  onError(error: unknown): void;
}

/** The listeners and native sinks that one owner has on a probe. */
export class Watchers {
  readonly watched: Watched;
  readonly #sinks = new Set<number>();
  /** For each phase, its listeners in the order of their subscribing. */
  readonly #byPhase = PHASES.map(() => new Set<Listening>());
  readonly #draining = new Set<Listening>();
  readonly #others = new Set<() => void>();
  #subscriptions = 0;

  constructor(watched: Watched) {
    this.watched = watched;
  }

  /** Takes the arguments of either form of `onPhase`. */
  subscribe(first: Phase | PhaseListener, second?: PhaseListener): Subscription {
    const filtered = typeof first === 'string' || second !== undefined;
    if (filtered) checkChoice('phase', first, PHASES);
    const listener = (filtered ? second : first) as PhaseListener;
    checkFunction('listener', listener);
    const fromNs = originNs();
    const stop = this.listen(filtered ? [first as Phase] : PHASES, (position, timeNs) => {
      const { phase, iteration } = unpack(position);
      listener({ phase: phase as Phase, iteration, timeNs: timeNs - fromNs });
    });
    return { stop, [dispose]: stop };
  }

  /**
   * Returns the function that stops it. With `drains`, the host runs ticks and promise jobs after
   * the listener. An agent turns that off, since they would be the watched program's.
   */
  listen(phases: readonly Phase[], listener: RawListener, drains: boolean = true): () => void {
    const added = { serial: ++this.#subscriptions, listener };
    const sets = this.#byPhase.filter((_, index) => phases.includes(PHASES[index] as Phase));
    if (drains) sets.push(this.#draining);
    for (const set of sets) set.add(added);
    this.#update();
    return () => {
      // After `stopAll` the loop may be closed, and its number another's.
      if (sets.filter((set) => set.delete(added)).length > 0) this.#update();
    };
  }

  readonly announce: RawListener = (packed, timeNs, sleptNs) => {
    const position = rewind(packed, this.watched.skippedIterations);
    const newest = this.#subscriptions;
    for (const { serial, listener } of this.#byPhase[phaseIndex(packed)] as Set<Listening>) {
      if (serial > newest) break; // it subscribed during this announcement
      try {
        listener(position, timeNs, sleptNs);
      } catch (error) {
        this.watched.onError(error);
      }
    }
  };

  /** Has the probe write to `cells`. */
  addSink(kind: number, cells: Float64Array): Sink {
    const { id } = this.watched;
    const sink = addon.addSink(id, kind, cells);
    this.#sinks.add(sink);
    return {
      refresh: () => {
        if (this.#sinks.has(sink)) addon.refreshSink(id, sink);
        return this.#sinks.has(sink);
      },
      end: () => {
        if (this.#sinks.delete(sink)) addon.removeSink(id, sink);
      },
    };
  }

  /** Makes a subscription of something else that watches this loop, so that `stopAll` ends it too. */
  adopt(end: () => void): Subscription {
    const stop = (): void => {
      if (this.#others.delete(stop)) end();
    };
    this.#others.add(stop);
    return { stop, [dispose]: stop };
  }

  /** Ends every watcher, for good. What the sinks have written stays readable. */
  stopAll(): void {
    for (const stop of this.#others) stop();
    for (const sink of this.#sinks) addon.removeSink(this.watched.id, sink);
    for (const set of [this.#sinks, this.#draining, ...this.#byPhase]) set.clear();
    this.#update();
  }

  #update(): void {
    const mask = this.#byPhase.reduce((all, { size }, i) => (size > 0 ? all | (1 << i) : all), 0);
    this.watched.listen(mask, this.#draining.size > 0);
  }
}
