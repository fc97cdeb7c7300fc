import type { TraceEntry, TraceEvent } from './decoder';
import type { TraceLine } from './lines';

export interface KeptEvents {
  /** How many came after the first `keep`, or after 134 million characters. */
  dropped: { lines: number; entries: number };
  entries: TraceEntry[];
  lines: TraceLine[];
}

const MAX_CHARACTERS = 2 ** 27;

/** The first events of a trace, up to a limit for each kind. */
export class Kept {
  readonly events: KeptEvents = { dropped: { lines: 0, entries: 0 }, entries: [], lines: [] };
  readonly #limit: number;
  #room = MAX_CHARACTERS;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(events: TraceEvent[]): void {
    const { lines, entries, dropped } = this.events;
    for (const event of events) {
      if (!('text' in event)) {
        if (entries.length < this.#limit) entries.push(event);
        else dropped.entries++;
        continue;
      }
      this.#room -= event.text.length;
      if (lines.length < this.#limit && this.#room >= 0) lines.push(event);
      else dropped.lines++;
    }
  }
}
