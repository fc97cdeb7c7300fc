import type { Change, LoopEvent, Report, Subject } from '../../inside/holds/events';

/** Whether an event is the one of that name, or came while that was held. */
export function involves({ name, during }: LoopEvent, wanted: string): boolean {
  return name === wanted || during.includes(wanted);
}

/** What one steered run reported. */
export class Log {
  /** Each thread's events, in order. */
  readonly threads: LoopEvent[][] = [];
  /** By name, the events whose changes took effect. */
  readonly applied: Map<string, Subject> = new Map();
  /** Whether there were more events than it has. */
  full: boolean = false;
  readonly #byThread = new Map<unknown, LoopEvent[]>();
  #room = 200_000;

  /** `thread` is any value that stands for the sender. */
  add(report: Report, thread?: unknown): void {
    if (report.type === 'applied') this.applied.set(report.event, report.subject);
    else if (report.type === 'full' || this.#room-- <= 0) this.full = true;
    else this.#eventsOf(thread).push(report.event);
  }

  /** The events of the thread that had this one, or that held it. */
  threadWith(name: string): LoopEvent[] {
    return this.threads.find((events) => events.some((event) => involves(event, name))) ?? [];
  }

  /** What came while an event was being held. */
  overtakers(name: string): LoopEvent[] {
    return this.threadWith(name).filter(({ during }) => during.includes(name));
  }

  #eventsOf(thread: unknown): LoopEvent[] {
    const events = this.#byThread.get(thread) ?? [];
    if (events.length === 0) this.threads.push(events);
    this.#byThread.set(thread, events);
    return events;
  }
}

/** Runs the program with some changes. The result is `undefined` unless it gave the wanted outcome. */
export type Attempt = (changes: Change[]) => Promise<Log | undefined>;
