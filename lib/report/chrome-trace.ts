import type { Site } from '../inside/sites';
import { callbackNumber } from '../trace/events';
import { siteName } from './ending';
import type { Mark, Timeline, Track } from './timeline';

/** The rows that each thread has. A main thread's `tid` for one is its place here, from 1. */
const ROWS = ['libuv phases', 'output and stalls', 'callbacks'] as const;
/** Linux gives no thread so high a number, so a worker's rows stay apart from Node's own events. */
const WORKER_TIDS = 2 ** 22;

/**
 * DevTools takes an event named `Paint` or `TimerInstall` for one of Chrome's own, and then fails to
 * load the file. So a printed line that looks like such a name is given a space at its end.
 */
const CHROMES_OWN = /^([A-Z]\w{1,40}[A-Z][a-z]+|\w{0,40}Paint)(::\w+)?$/;

/** Something to draw on a row. It is an instant if it has no `durationNs`. */
interface Slice {
  name: string;
  timeNs: number;
  durationNs?: number | undefined;
  args: object;
}

interface Interval {
  ts: number;
  dur: number;
}

/**
 * Viewers drop an event that overlaps another without lying inside it. So where two do, as times
 * from different clock readings can, this trims the one that loses less. They are in order of `ts`.
 */
function nest(events: Interval[]): void {
  const open: Interval[] = [];
  for (const event of events) {
    for (let outer = open.at(-1); outer; outer = open.at(-1)) {
      const overlap = outer.ts + outer.dur - event.ts;
      if (overlap > 0 && overlap >= event.dur / 2) {
        event.dur = Math.min(event.dur, overlap);
        break;
      }
      if (overlap > 0) outer.dur -= overlap;
      open.pop();
    }
    open.push(event);
  }
}

function rowEvents(slices: Slice[], row: { pid: number; tid: number }, originNs: number): object[] {
  // Doubles add eighths of a microsecond exactly, so no rounding makes `ts + dur` pass the next `ts`.
  const toUs = (timeNs: number): number => Math.round((timeNs + originNs) / 125) / 8;
  const events = slices.map(({ name, timeNs, durationNs, args }) => {
    const ts = toUs(timeNs);
    const dur = toUs(timeNs + (durationNs ?? 0)) - ts;
    const shape = durationNs === undefined ? { ph: 'I', s: 't' } : { ph: 'X' };
    return { cat: 'uvscope', ...row, ...shape, ts, dur, name, args };
  });
  nest(events.sort((a, b) => a.ts - b.ts));
  return events.map((event) => (event.ph === 'I' ? { ...event, dur: undefined } : event));
}

function placeOf(site: Site | null): string | undefined {
  return site ? siteName(site) : undefined;
}

const numberOf = (id: number | null): number | undefined =>
  id === null ? undefined : callbackNumber(id);

function markSlice(mark: Mark): Slice {
  const { phase, iteration, timeNs, durationNs, kind, text, details, site, callback } = mark;
  return {
    name: CHROMES_OWN.test(text) ? `${text} ` : text,
    timeNs,
    durationNs: durationNs > 0 ? durationNs : undefined,
    args: { phase, iteration, kind, details, site: placeOf(site), callback: numberOf(callback) },
  };
}

/** In the order of `ROWS`. */
function slicesOf({ spans, callbacks }: Track, marks: Mark[]): Slice[][] {
  return [
    spans.map(({ phase, iteration, timeNs, durationNs, asleep }) => ({
      name: asleep ? 'asleep' : phase,
      timeNs,
      durationNs,
      args: { iteration },
    })),
    marks.map(markSlice),
    callbacks.map(({ id, api, resource, site, phase, iteration, scheduledBy, ...times }) => ({
      name: `${api || resource} ${placeOf(site) ?? 'callback'}`,
      timeNs: times.timeNs,
      durationNs: times.durationNs,
      args: { phase, iteration, resource, callback: numberOf(id), by: numberOf(scheduledBy) },
    })),
  ];
}

function naming(what: 'process' | 'thread', pid: number, tid: number, name: string): object {
  return { ph: 'M', pid, tid, ts: 0, name: `${what}_name`, args: { name } };
}

/** The Trace Event Format of Perfetto and DevTools, on the clock of Node's own trace events. */
export function toChromeTrace({ originNs, tracks, marks }: Timeline): string {
  const marksOf = tracks.map((): Mark[] => []);
  // Text of no known thread goes with the main thread's, as it does on a screen.
  for (const mark of marks) marksOf[Math.max(0, mark.track)]?.push(mark);
  const traceEvents = tracks.flatMap((track, i) => {
    const { pid, threadId, script } = track;
    const rows = slicesOf(track, marksOf[i] ?? []).flatMap((slices, row) => {
      if (slices.length === 0) return [];
      const tid = row + 1 + (threadId === 0 ? 0 : WORKER_TIDS + ROWS.length * threadId);
      const name = `${threadId === 0 ? '' : `thread ${threadId} (${script}): `}${ROWS[row]}`;
      return [naming('thread', pid, tid, name), ...rowEvents(slices, { pid, tid }, originNs)];
    });
    return threadId === 0 ? [naming('process', pid, 0, script), ...rows] : rows;
  });
  return `${JSON.stringify({ traceEvents })}\n`;
}
