// Traces and profiles in one shape, for the page and for Chrome's trace format.
import type { Position } from '../loop/phase';
import type { Span } from '../profile/collector';
import type { ProfileResult } from '../profile/profile';
import type { TraceEvent } from '../trace/events';
import type { TraceResult } from '../trace/trace';
import { threadName } from './cast';
import { causeOf, inThread, placeOf } from './profile-prose';

/** A printed line, which has no length, or a stall. */
export interface Mark extends Position {
  timeNs: number;
  durationNs: number;
  /** Such as the line's `via` and stream. */
  kind: string;
  text: string;
  details: string[];
}

export interface Timeline {
  script: string;
  pid: number;
  originNs: number;
  /** Both are in order of time. The spans are the main thread's, and the marks every thread's. */
  spans: Span[];
  marks: Mark[];
}

/** Pending and the end of a run have no entry, so there a span begins at the first line that saw it. */
function spansOf({ entries, lines, dropped }: TraceResult): Span[] {
  const untilNs = dropped.entries > 0 ? (entries.at(-1)?.timeNs ?? 0) : Infinity;
  const seen = lines.filter(({ phase, timeNs }) => phase !== 'unknown' && timeNs <= untilNs);
  const spans: Span[] = [];
  let open: Position & { timeNs: number } = { phase: 'main', iteration: 0, timeNs: 0 };
  const close = (toNs: number, sleptNs: number): void => {
    const { phase, iteration, timeNs } = open;
    const asleepNs = Math.min(sleptNs, toNs - timeNs);
    if (asleepNs > 0) spans.push({ phase, iteration, timeNs, durationNs: asleepNs, asleep: true });
    spans.push({
      phase,
      iteration,
      timeNs: timeNs + asleepNs,
      durationNs: toNs - timeNs - asleepNs,
      asleep: false,
    });
  };
  let line = 0;
  for (const entry of [...entries, undefined]) {
    let sleptNs = entry?.sleptNs ?? 0;
    for (
      let next = seen[line];
      next && next.timeNs < (entry?.timeNs ?? Infinity);
      next = seen[++line]
    ) {
      if (next.phase === open.phase || (next.phase !== 'pending' && next.phase !== 'outside'))
        continue;
      close(next.timeNs, sleptNs);
      [open, sleptNs] = [next, 0];
    }
    close(entry?.timeNs ?? Math.max(open.timeNs, seen.at(-1)?.timeNs ?? 0), sleptNs);
    open = entry ?? open;
  }
  return spans;
}

export function traceTimeline(result: TraceResult): Timeline {
  // A line that was written in parts ends, and so is listed, after others that began later.
  const lines = [...result.lines].sort((a, b) => a.timeNs - b.timeNs);
  const several = result.threads.length > 1;
  const marks = lines.map(
    ({ phase, iteration, timeNs, text, via, stream, pid, threadId }): Mark => {
      const known = several && pid !== null && threadId !== null;
      return {
        phase,
        iteration,
        timeNs,
        durationNs: 0,
        kind: `${stream}, via ${via}`,
        text,
        details: known ? [`in ${threadName({ pid, threadId }, result.threads)}`] : [],
      };
    },
  );
  const isMains = ({ pid, threadId }: TraceEvent): boolean => pid === result.pid && threadId === 0;
  const ofMain = { lines: lines.filter(isMains), entries: result.entries.filter(isMains) };
  return { ...result, spans: spansOf({ ...result, ...ofMain }), marks };
}

export function profileTimeline(result: ProfileResult): Timeline {
  const marks = result.stalls.map((stall): Mark => {
    const { phase, iteration, timeNs, durationNs, frames } = stall;
    const details = frames.map(
      (frame) => `${Math.round(100 * frame.total)}% ${frame.name} ${placeOf(frame)}`,
    );
    const text = `${frames[0] ? `${frames[0].name}: ` : ''}${causeOf(stall)}${inThread(stall, result)}`;
    return { phase, iteration, timeNs, durationNs, kind: 'stall', text, details };
  });
  return { ...result, marks: marks.sort((a, b) => a.timeNs - b.timeNs) };
}
