import { checkInteger, checkOptions } from '../common/validate';
import { originNs } from './clock';
import { dispose } from './dispose';
import { CONSTANTS, ENUMS, readStruct, STRUCTS } from './layout';
import { PHASES, type Phase, type PhaseEntry } from './phase';
import type { Watchers } from './watchers';

export interface RecordOptions {
  /** How many entries to keep, from the first. 1,000,000 by default; each takes 4 bytes, or 8 after a long wait. */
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

const { RecordingHead } = STRUCTS;
const { RecordedTagBits, RecordedLongStep, RecordedOpensIteration } = CONSTANTS;
const PHASE_BITS = RecordedOpensIteration - 1;
const LONG_STEP_NS = 2 ** (32 - RecordedTagBits);

function decode(cells: Float64Array, capacity: number, skippedIterations: number): Recorded {
  const head = readStruct(RecordingHead, cells);
  const words = new Uint32Array(cells.buffer, RecordingHead.cells * cells.BYTES_PER_ELEMENT);
  const entries = new Array<PhaseEntry>(Math.min(head.seen, capacity));
  let iteration = head.iteration - skippedIterations;
  const fromNs = head.timeNs - originNs();
  let sinceNs = 0;
  for (let i = 0, at = 0; i < entries.length; at++) {
    const word = words[at] as number;
    if ((word & PHASE_BITS) === RecordedLongStep) {
      sinceNs += (word >>> RecordedTagBits) * LONG_STEP_NS;
    } else {
      sinceNs += word >>> RecordedTagBits;
      if ((word & RecordedOpensIteration) !== 0) iteration++;
      entries[i++] = {
        phase: PHASES[word & PHASE_BITS] as Phase,
        iteration,
        timeNs: fromNs + sinceNs,
      };
    }
  }
  return { entries, dropped: head.seen - entries.length };
}

export function record(watchers: Watchers, options: RecordOptions = {}): Recording {
  checkOptions(options);
  const { capacity = 1_000_000 } = options;
  checkInteger('capacity', capacity, 0, MAX_CAPACITY);
  // The system provides the pages as they are written, so an unused capacity costs nothing.
  // V8 would answer so large a plain buffer with a collection, whose tasks wake an idle loop.
  const cells = new Float64Array(new SharedArrayBuffer(8 * (RecordingHead.cells + capacity)));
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
