// Chooses what to try next: no change, then one change a run, likeliest first, and then pairs.
import { countUp } from '../../common/count';
import {
  type Change,
  type EventKind,
  isHold,
  type LoopEvent,
  MAX_BEATS,
  TO_THE_END,
} from '../../inside/holds/events';
import type { HoldKind } from '../../loop/holds';
import { mix } from '../pauses';
import { type Candidate, candidatesIn } from './candidates';
import { involves, type Log } from './run';

export interface Coverage {
  /** The events of the undisturbed run, and how many of them something could have overtaken. */
  events: number;
  contested: number;
  /** Trying one can bring more to light. */
  singles: { tried: number; known: number };
  pairs: { tried: number; known: number };
  /** How many single changes could not be made, as their events did not occur or could not be held. */
  missed: number;
  /** The kinds of event that the program had, and that cannot be held on this system. */
  unavailable: EventKind[];
  /** Whether a run had more events than could be looked at. */
  truncated: boolean;
  /** Whether every change that is known was tried, and none was left out for the two reasons above. */
  complete: boolean;
}

export interface PlannedTrial {
  changes: Change[];
  rank: number;
  /** Whether what it shows may lead to further trials. */
  fertile: boolean;
}

const PAIRS_RANK = 1000;
/** No search gets through more than this. */
const MAX_QUEUED = 50_000;
const MAX_SHORTER_HOLDS = 12;

const keyOf = ({ way, event, until }: Change): string => `${way} ${event} ${until}`;

export class Search {
  readonly #maxDelayMs: number;
  readonly #seed: number;
  readonly #lacking: readonly HoldKind[];
  /** The last is next, once it is sorted. */
  readonly #queue: PlannedTrial[] = [{ changes: [], rank: 0, fertile: true }];
  #sorted = true;
  readonly #known = new Set<string>();
  readonly #singles = { tried: 0, known: 0 };
  readonly #pairs = { tried: 0, known: 0 };
  readonly #unavailable = new Set<EventKind>();
  #missed = 0;
  #contested = 0;
  #truncated = false;
  #undisturbed: Log | undefined;

  /** A seed other than 1 shuffles the changes that are about as likely as each other. */
  constructor(maxDelayMs: number, lacking: readonly HoldKind[], seed: number = 1) {
    this.#maxDelayMs = maxDelayMs;
    this.#lacking = lacking;
    this.#seed = seed;
  }

  get undisturbed(): Log | undefined {
    return this.#undisturbed;
  }

  /** How many trials are known that have not been given out. */
  get left(): number {
    return this.#queue.length;
  }

  get coverage(): Coverage {
    const [singles, pairs] = [{ ...this.#singles }, { ...this.#pairs }];
    const events = this.#undisturbed?.threads
      .flat()
      .filter(({ subject }) => subject.kind !== 'thread');
    const allTried = singles.tried === singles.known && pairs.tried === pairs.known;
    return {
      ...{ events: events?.length ?? 0, contested: this.#contested, singles, pairs },
      ...{ missed: this.#missed, unavailable: [...this.#unavailable], truncated: this.#truncated },
      complete: !!events && allTried && !this.#truncated && this.#unavailable.size === 0,
    };
  }

  next(): PlannedTrial | undefined {
    if (!this.#sorted) this.#queue.sort((a, b) => b.rank - a.rank);
    this.#sorted = true;
    return this.#queue.pop();
  }

  /** `usual` says that the trial's outcome was that of the undisturbed run. */
  learn({ changes, rank, fertile }: PlannedTrial, log: Log, usual: boolean): void {
    const [change] = changes;
    this.#truncated ||= log.full;
    if (change === undefined) this.#begin(log);
    else (changes.length === 1 ? this.#singles : this.#pairs).tried++;
    if (change === undefined || changes.length > 1) return;
    if (!log.applied.has(change.event)) this.#miss(change, log);
    else if (fertile) {
      if (isHold(change)) {
        const overtakers = log.overtakers(change.event);
        if (usual) this.#addLongerHold(change, rank, overtakers);
        this.#addShorterHolds(change, rank, overtakers);
      }
      if (usual) this.#addPairs(change, rank, log);
    }
  }

  #begin(log: Log): void {
    this.#undisturbed = log;
    const candidates = this.#candidatesIn(log);
    const contested = candidates.filter(({ alone }) => !alone).map(({ event }) => event);
    this.#contested = new Set(contested).size;
    for (const { change, rank, alone } of candidates) this.#add([change], rank, !alone);
  }

  #miss(change: Change, log: Log): void {
    this.#missed++;
    const event = log.threadWith(change.event).find(({ name }) => name === change.event);
    // A file operation that came without being caught has gone through io_uring, and not the pool.
    if (isHold(change) && event?.subject.resource.startsWith('FSREQ')) this.#unavailable.add('job');
  }

  #candidatesIn(log: Log): Candidate[] {
    return candidatesIn(log, this.#maxDelayMs).filter(({ change, event }) => {
      const lacks = isHold(change) && this.#lacking.find((kind) => kind === event.subject.kind);
      if (lacks) this.#unavailable.add(event.subject.kind);
      return !lacks;
    });
  }

  #addLongerHold(change: Change, rank: number, overtakers: LoopEvent[]): void {
    const beats = new Map<string, number>();
    const repeats = ({ subject, group }: LoopEvent): boolean =>
      subject.kind === 'timer' && countUp(beats, group) >= MAX_BEATS;
    if (change.until === '' && overtakers.some(repeats))
      this.#add([{ ...change, until: TO_THE_END }], rank + 1, false);
  }

  /** Some races need an event to come between two others, and not after both. */
  #addShorterHolds(change: Change, rank: number, overtakers: LoopEvent[]): void {
    const step = Math.ceil((overtakers.length - 1) / MAX_SHORTER_HOLDS);
    for (let i = 0; i < overtakers.length - 1; i += step) {
      const until = (overtakers[i] as LoopEvent).name;
      this.#add([{ ...change, until }], rank + 2 + i / step / 4, false);
    }
  }

  /** A second change comes from the run with the first, and is likelier if only that run has it. */
  #addPairs(first: Change, rank: number, log: Log): void {
    const thread = log.threadWith(first.event);
    const from = thread.findIndex((event) => involves(event, first.event));
    const earlier = new Set(thread.slice(0, Math.max(0, from)));
    for (const { change, event, alone, ...second } of this.#candidatesIn(log)) {
      if (alone || earlier.has(event) || change.event === first.event) continue;
      const tried = this.#known.has(keyOf(change)) ? 10 : 0;
      this.#add([first, change], PAIRS_RANK + tried + rank + second.rank, false);
    }
  }

  #add(changes: Change[], rank: number, fertile: boolean): void {
    const key = changes.map(keyOf).sort().join();
    if (this.#known.has(key)) return;
    (changes.length === 1 ? this.#singles : this.#pairs).known++;
    if (this.#queue.length >= MAX_QUEUED && changes.length > 1) return;
    const serial = this.#known.add(key).size;
    const tie = this.#seed === 1 ? serial * 1e-9 : mix(this.#seed, serial) / 2 ** 32;
    this.#queue.push({ changes, rank: rank + tie, fertile });
    this.#sorted = false;
  }
}
