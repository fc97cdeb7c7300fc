// Traces and profiles in one shape, for the page and for Chrome's trace format.
import { type Cast, keyOf } from '../child/roster';
import type { ThreadId } from '../common/thread';
import type { Site } from '../inside/sites';
import type { Position } from '../loop/phase';
import type { Span } from '../profile/collector';
import type { ProfileResult } from '../profile/profile';
import type { TraceCallback, TraceWait } from '../trace/events';
import type { TraceResult } from '../trace/trace';
import { inThread, scriptName, threadName } from './cast';
import { spansOf } from './page-spans';
import { causeOf, culpritOf, frameRows } from './stalls';

/** A printed line, which has no length, or a stall. */
export interface Mark extends Position {
  timeNs: number;
  durationNs: number;
  /** Such as the line's `via` and stream. */
  kind: string;
  text: string;
  details: string[];
  /** An index into the tracks, or -1 for text that no agent saw being written. */
  track: number;
  /** The id of the callback that printed it. */
  callback: number | null;
  site: Site | null;
}

/** What one thread did. The lists are empty for a launcher, whose loop is of no interest. */
export interface Track extends ThreadId {
  script: string;
  name: string;
  spans: Span[];
  callbacks: TraceCallback[];
  waits: TraceWait[];
}

export interface Timeline {
  originNs: number;
  /** When the run ended. For a profile, its last span or stall may end a little later. */
  endNs: number;
  /** The first is the main thread's. */
  tracks: [Track, ...Track[]];
  /** Every thread's, in order of time. */
  marks: Mark[];
}

/** Makes a track for each thread as it is first met, so threads that did nothing have none. */
class Tracks {
  readonly list: Timeline['tracks'];
  readonly #indices = new Map<string, number>();
  readonly #cast: Cast;

  constructor(result: Cast & { pid: number; script: string }) {
    const main = { pid: result.pid, threadId: 0 };
    this.#cast = result;
    this.#indices.set(keyOf(main), 0);
    this.list = [{ ...this.#make(main), script: result.script }];
  }

  indexOf(id: ThreadId): number {
    const key = keyOf(id);
    if (!this.#indices.has(key)) this.#indices.set(key, this.list.push(this.#make(id)) - 1);
    return this.#indices.get(key) as number;
  }

  /** Sorts events by the index of their track, and leaves out those of launchers. */
  split<Event extends ThreadId>(events: readonly Event[]): Event[][] {
    const launchers = new Set(this.#cast.threads.filter(({ launcher }) => launcher).map(keyOf));
    const lists: Event[][] = [];
    for (const event of events) {
      if (launchers.has(keyOf(event))) continue;
      const index = this.indexOf(event);
      lists[index] ??= [];
      lists[index].push(event);
    }
    return lists;
  }

  #make({ pid, threadId }: ThreadId): Track {
    const { threads } = this.#cast;
    const thread = threads.findLast((each) => each.pid === pid && each.threadId === threadId);
    const name = threadName({ pid, threadId }, threads);
    const script = thread ? scriptName(thread) : name;
    return { pid, threadId, script, name, spans: [], callbacks: [], waits: [] };
  }
}

const byTime = (a: { timeNs: number }, b: { timeNs: number }): number => a.timeNs - b.timeNs;

function hasThread<Line extends { pid: number | null }>(line: Line): line is Line & ThreadId {
  return line.pid !== null;
}

export function traceTimeline(result: TraceResult): Timeline {
  const tracks = new Tracks(result);
  // A line that was written in parts ends, and so is listed, after others that began later.
  const lines = [...result.lines].sort(byTime);
  const entries = tracks.split(result.entries);
  const callbacks = tracks.split(result.callbacks);
  const waits = tracks.split(result.waits);
  const printed = tracks.split(lines.filter(hasThread));
  const marks = lines.map((line): Mark => {
    const { phase, iteration, timeNs, text, via, stream, callback, site, nested } = line;
    const kind = `${stream}, via ${via}${nested ? ', in a nested run of the loop' : ''}`;
    const track = hasThread(line) ? tracks.indexOf(line) : -1;
    const place = { phase, iteration, timeNs, durationNs: 0 };
    return { ...place, kind, text, details: [], track, callback, site };
  });
  for (const [i, track] of tracks.list.entries()) {
    track.callbacks = callbacks[i] ?? [];
    track.waits = waits[i] ?? [];
    track.spans = spansOf({
      entries: entries[i] ?? [],
      sightings: [...track.callbacks, ...(printed[i] ?? [])].sort(byTime),
      // The clock starts with the first Node. Any other thread is known from what it first did.
      startNs: i === 0 && result.threads[0]?.pid === track.pid ? 0 : track.waits[0]?.fromNs,
      // A worker's script is run from inside its loop.
      startPlace: track.threadId === 0 ? 'main' : 'unknown',
      end: i === 0 ? { timeNs: result.durationNs, drained: drained(result) } : undefined,
      cutShort: result.dropped.entries > 0,
    });
  }
  return { originNs: result.originNs, endNs: result.durationNs, tracks: tracks.list, marks };
}

function drained({ ending }: TraceResult): boolean {
  return ending.reason === 'drained' || ending.reason === 'unsettled await';
}

export function profileTimeline(result: ProfileResult): Timeline {
  const tracks = new Tracks(result);
  tracks.list[0].spans = result.spans;
  const marks = result.stalls.map((stall): Mark => {
    const { phase, iteration, timeNs, durationNs } = stall;
    const details = frameRows(stall, Infinity).map((row) => row.join(' '));
    const culprit = culpritOf(stall);
    const text = `${culprit && `${culprit}: `}${causeOf(stall)}${inThread(stall, result)}`;
    const place = { phase, iteration, timeNs, durationNs, track: tracks.indexOf(stall) };
    return { ...place, kind: 'stall', text, details, callback: null, site: null };
  });
  const { originNs, durationNs } = result;
  return { originNs, endNs: durationNs, tracks: tracks.list, marks: marks.sort(byTime) };
}
