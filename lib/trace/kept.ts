import type { TraceCallback, TraceEntry, TraceEvent, TraceWait } from './events';
import type { TraceLine } from './lines';

interface Lists {
  entries: TraceEntry[];
  lines: TraceLine[];
  callbacks: TraceCallback[];
  waits: TraceWait[];
}

export interface KeptEvents extends Lists {
  /** How many of each came after the first `keep`, or for lines, after 134 million characters. */
  dropped: Record<keyof Lists, number>;
}

const MAX_CHARACTERS = 2 ** 27;

/** The first events of a trace, up to a limit for each kind. */
export class Kept {
  readonly events: KeptEvents = {
    dropped: { lines: 0, entries: 0, callbacks: 0, waits: 0 },
    ...{ entries: [], lines: [], callbacks: [], waits: [] },
  };
  readonly #limit: number;
  #room = MAX_CHARACTERS;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(event: TraceEvent): void {
    if ('text' in event) {
      this.#room -= event.text.length;
      this.#keep('lines', event, this.#room >= 0);
    } else if ('api' in event) {
      this.#keep('callbacks', event);
    } else {
      this.#keep('entries', event);
    }
  }

  /** Returns whether it was kept. */
  addWait(wait: TraceWait): boolean {
    return this.#keep('waits', wait);
  }

  #keep<Kind extends keyof Lists>(kind: Kind, item: Lists[Kind][0], fits: boolean = true): boolean {
    const list = this.events[kind] as Lists[Kind][0][];
    const keeps = fits && list.length < this.#limit;
    if (keeps) list.push(item);
    else this.events.dropped[kind]++;
    return keeps;
  }
}
