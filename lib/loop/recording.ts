import { checkInteger, checkOptions } from '../common/validate';
import { toEntry } from './clock';
import { dispose } from './dispose';
import { ENUMS, STRUCTS } from './layout';
import { type PhaseEntry, rewind } from './phase';
import type { Watchers } from './watchers';

export interface RecordOptions {
  /** How many entries to keep, from the first. 1,000,000 by default; each takes 16 bytes. */
  capacity?: number;
}

export interface Recorded {
  entries: PhaseEntry[];
  /** How many entries came after the recording was full. */
  dropped: number;
}

export interface Recording extends Disposable {
  /** Ends the recording. Later calls return the same result. */
  stop(): Recorded;
}

/** More would not fit in V8's default heap once `stop()` has made them into objects. */
const MAX_CAPACITY = 10_000_000;

const { RecordingHead, RecordedEntry } = STRUCTS;

function decode(cells: Float64Array, capacity: number, skippedIterations: number): Recorded {
  const seen = cells[RecordingHead.at.seen] as number;
  const entries = new Array<PhaseEntry>(Math.min(seen, capacity));
  const { position, timeNs } = RecordedEntry.at;
  for (let i = 0, at = RecordingHead.cells; i < entries.length; i++, at += RecordedEntry.cells) {
    const packed = rewind(cells[at + position] as number, skippedIterations);
    entries[i] = toEntry(packed, cells[at + timeNs] as number);
  }
  return { entries, dropped: seen - entries.length };
}

export function record(watchers: Watchers, options: RecordOptions = {}): Recording {
  checkOptions(options);
  const { capacity = 1_000_000 } = options;
  checkInteger('capacity', capacity, 0, MAX_CAPACITY);
  // The system provides the pages as they are written, so an unused capacity costs nothing.
  // V8 would answer so large a plain buffer with a collection, whose tasks wake an idle loop.
  const cells = new Float64Array(
    new SharedArrayBuffer(8 * (RecordingHead.cells + RecordedEntry.cells * capacity)),
  );
  const { end } = watchers.addSink(ENUMS.SinkKind.recorder, cells);
  let recorded: Recorded | undefined;
  return {
    stop(): Recorded {
      end();
      recorded ??= decode(cells, capacity, watchers.watched.skippedIterations);
      return recorded;
    },
    [dispose]: end,
  };
}
