import type { Cast } from '../child/roster';
import { PHASES } from '../loop/phase';
import type { ProfileResult } from '../profile/profile';
import type { TraceResult } from '../trace/trace';
import { programThreads, threadName, titleOf } from './cast';
import { ASLEEP, type PageSpan, type TimelinePage } from './page/data';
import { notesOf, phaseRows, stallSummary } from './profile-prose';
import { PENDING_NOTE, plainText, versions } from './style';
import { type Mark, profileTimeline, type Timeline, traceTimeline } from './timeline';
import { traceNotes } from './trace';
import { counted, duration } from './units';

const LONGEST_TEXT = 2000;

function lanesAndItems({
  spans,
  marks,
}: Timeline): Pick<TimelinePage, 'lanes' | 'spans' | 'marks'> {
  const used = new Set<string>([...spans, ...marks].map(({ phase }) => phase));
  const ifUsed = (...places: string[]): string[] => places.filter((place) => used.has(place));
  const phases = PHASES.flatMap((phase) => (phase === 'poll' ? [ASLEEP, phase] : [phase]));
  const lanes = [...ifUsed('main'), ...phases, ...ifUsed('outside', 'unknown')];
  const place = (
    lane: string,
    { iteration, timeNs, durationNs }: Pick<Mark, 'iteration' | 'timeNs' | 'durationNs'>,
  ): PageSpan => [lanes.indexOf(lane), iteration, Math.round(timeNs), Math.round(durationNs)];
  return {
    lanes,
    spans: spans.map((span) => place(span.asleep ? ASLEEP : span.phase, span)),
    marks: marks.map((mark) => [
      ...place(mark.phase, mark),
      mark.kind,
      plainText(mark.text, LONGEST_TEXT),
      mark.details,
    ]),
  };
}

function lanesNote(result: Cast): string[] {
  const [main, other] = programThreads(result);
  if (!main || !other) return [];
  return [
    `The spans are those of ${threadName(main, result.threads)}. The marks are of every thread, and their details say which.`,
  ];
}

export function tracePage(result: TraceResult): TimelinePage {
  const { lines, entries } = result.dropped;
  return {
    kind: 'trace',
    title: `Trace of ${titleOf(result)}`,
    subtitle: `${counted(result.lines.length, 'line')}, on ${versions(result)}`,
    ...lanesAndItems(traceTimeline(result)),
    table: [],
    notes: [
      "Pending has no entry on Node's loop, so it is drawn from the first line that it printed.",
      ...(lines + entries > 0
        ? [`The last ${counted(lines, 'line')} and ${counted(entries, 'phase visit')} did not fit.`]
        : []),
      ...lanesNote(result),
      ...traceNotes(result),
    ],
  };
}

export function profilePage(result: ProfileResult): TimelinePage {
  const left =
    result.droppedSpans > 0
      ? `, and ${counted(result.droppedSpans, 'longer one')} did not fit`
      : '';
  return {
    kind: 'profile',
    title: `Profile of ${titleOf(result)}`,
    subtitle: `${counted(result.iterations, 'iteration')} in ${duration(result.durationNs)}, on ${versions(result)}. ${stallSummary(result)}`,
    ...lanesAndItems(profileTimeline(result)),
    table: phaseRows(result).map(({ cells }) => cells),
    notes: [
      ...lanesNote(result),
      ...notesOf(result),
      PENDING_NOTE,
      `Spans under 10 µs are not drawn${left}.`,
    ],
  };
}
