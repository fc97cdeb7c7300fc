import { withCommas } from '../common/count';
import type { ProfileResult } from '../profile/profile';
import type { TraceResult } from '../trace/trace';
import { programThreads, threadName, titleOf } from './cast';
import { endingSentence } from './ending';
import { LONGEST_TEXT, type PageEnding, type PageItems, type TimelinePage } from './page/data';
import { pageItems } from './page-items';
import { Sources } from './page-sources';
import { notesOf, phaseRows, stallSummary, startupSentence, threadRows } from './profile-prose';
import { PENDING_NOTE, plainText, versions } from './style';
import { profileTimeline, type Timeline, traceTimeline } from './timeline';
import { traceNotes } from './trace';
import { counted, duration } from './units';

const SHOWN_THREADS = 200;

function endingOf(result: TraceResult | ProfileResult, site: number): PageEnding {
  const { reason } = result.ending;
  const clean = result.exitCode === 0 && (reason === 'drained' || reason === 'exit');
  const tone = clean ? 'clean' : reason === 'stopped' ? 'stopped' : 'failed';
  return {
    text: plainText(endingSentence(result).replaceAll('\n', ' '), LONGEST_TEXT),
    tone,
    site,
  };
}

function droppedNotes({ dropped }: TraceResult): string[] {
  const counts: [number, string][] = [
    [dropped.lines, 'line'],
    [dropped.entries, 'phase visit'],
    [dropped.callbacks, 'callback'],
    [dropped.waits, 'queued item'],
  ];
  const parts = counts.flatMap(([count, noun]) => (count > 0 ? counted(count, noun) : []));
  if (parts.length === 0) return [];
  return [`The last ${new Intl.ListFormat('en-GB').format(parts)} did not fit, and are left out.`];
}

function longLineNotes({ marks }: Timeline, { files }: PageItems): string[] {
  const texts = [...marks.map(({ text }) => text), ...files.flatMap(({ lines }) => lines)];
  const count = texts.filter(({ length }) => length > LONGEST_TEXT).length;
  return count > 0
    ? [`Cut short at ${counted(LONGEST_TEXT, 'character')}: ${counted(count, 'line')}.`]
    : [];
}

export function tracePage(result: TraceResult): TimelinePage {
  const sources = new Sources();
  const timeline = traceTimeline(result);
  const ending = endingOf(result, sources.indexOf(result.ending.site));
  const items = pageItems(timeline, sources);
  const { callbacks, lines, durationNs, dropped, threads, children } = result;
  const notes = [
    "Pending has no entry on Node's loop, so it is drawn from the first callback or line in it.",
    timeline.tracks[0].spans.at(-1)?.asleep &&
      'The run ended in poll, before its last sleep was measured. No callback was seen in that time, so it is drawn as sleep.',
    threads.some(({ launcher }) => launcher) &&
      'Of the Nodes that only started the program, only the output is shown.',
    !children && 'Workers and child processes were not watched; --children follows into them.',
  ];
  return {
    kind: 'trace',
    title: `Trace of ${titleOf(result)}`,
    subtitle: `${counted(callbacks.length, 'callback')} and ${counted(lines.length, 'line')} in ${duration(durationNs)}, on ${versions(result)}.`,
    ...items,
    ending,
    waitsCutShort: dropped.waits > 0,
    tables: [],
    warnings: [
      ...droppedNotes(result),
      ...longLineNotes(timeline, items),
      ...sources.notes,
      ...traceNotes(result),
    ],
    notes: notes.filter((note) => typeof note === 'string'),
  };
}

export function profilePage(result: ProfileResult): TimelinePage {
  const { stalls, stallCount, droppedSpans, threads } = result;
  const [main, other] = programThreads(result);
  const ending = endingSentence(result);
  const warnings = [
    stallCount > stalls.length &&
      `Only the 100 longest of ${counted(stallCount, 'stall')} are shown, and the longest of each group and thread; ${withCommas(stallCount - stalls.length)} more are left out.`,
    droppedSpans > 0 && `${counted(droppedSpans, 'span')} did not fit. The longest are drawn.`,
    // The page has a place of its own for the ending.
    ...notesOf(result).filter((note) => note !== ending),
  ];
  return {
    kind: 'profile',
    title: `Profile of ${titleOf(result)}`,
    subtitle: `${counted(result.iterations, 'iteration')} in ${duration(result.durationNs)}, on ${versions(result)}. ${stallSummary(result)}`,
    // No mark has a site, so no source is read.
    ...pageItems(profileTimeline(result), new Sources()),
    ending: endingOf(result, -1),
    waitsCutShort: false,
    tables: [phaseRows(result).map(({ cells }) => cells), threadRows(result, SHOWN_THREADS)],
    warnings: warnings.filter((each) => typeof each === 'string'),
    notes: [
      ...(main && other
        ? [`The spans are those of ${threadName(main, threads)}. The stalls are every thread's.`]
        : []),
      PENDING_NOTE,
      ...(main ? [startupSentence(result)] : []),
      'Spans under 10 µs are not drawn.',
    ],
  };
}
