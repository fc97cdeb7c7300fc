import type { Thread } from '../child/roster';
import type { ThreadId } from '../common/thread';
import type { Stall } from '../inside/stalls/stalls';
import type { WhyResult } from '../why/why';
import { countedNoun, detailOf, makerOf, nounOf, remedyOf } from './alive';
import { castNotes, programThreads, threadName, titleOf } from './cast';
import { endingSentence } from './ending';
import { joinLines, table, wrap } from './layout';
import { frameRows } from './stalls';
import { inPhaseColour, printable, type Style } from './style';
import { counted, duration } from './units';

const SHOWN_ROWS = 40;

function stuckLines(stall: Stall, style: Style): string[] {
  const { phase, durationNs } = stall;
  const rows = frameRows(stall, 5).map(([, name = '', place = '']) => [
    printable(name),
    style.dim(printable(place)),
  ]);
  return [
    `  Stuck in ${inPhaseColour(style, phase)} for ${duration(durationNs)}. Its loop cannot turn until that returns.`,
    ...table(rows, 'll').map((row) => `    ${row}`),
  ];
}

function threadSection(thread: Thread, result: WhyResult, style: Style): string[] {
  const isIts = ({ pid, threadId }: ThreadId): boolean =>
    pid === thread.pid && threadId === thread.threadId;
  const entries = (result.keptAlive ?? []).filter(isIts);
  const stuck = result.stuck.find(isIts);
  if (entries.length === 0 && !stuck) return [];
  const rows = entries
    .slice(0, SHOWN_ROWS)
    .map((each) => [
      style.bold(countedNoun(each)),
      ...[each.api, makerOf(each) || '(line not known)'].map(printable),
      style.dim(printable(detailOf(each))),
    ]);
  const more = entries.length - rows.length;
  return [
    '',
    ...(programThreads(result).length > 1
      ? [`In ${printable(threadName(thread, result.threads))}:`]
      : []),
    ...(stuck ? stuckLines(stuck, style) : []),
    ...table(rows, 'llll').map((row) => `  ${row}`),
    ...(more > 0 ? [`  and ${counted(more, 'more kind')}, which --json lists`] : []),
  ];
}

function remedies({ keptAlive }: WhyResult, style: Style): string[] {
  const byNoun = new Map((keptAlive ?? []).map((each) => [nounOf(each), remedyOf(each)]));
  const lines = [...byNoun].flatMap(([noun, remedy]) => (remedy ? `  ${noun}: ${remedy}` : []));
  return lines.length === 0 ? [] : ['', ...['To let each go:', ...lines].map(style.dim)];
}

export function renderWhy(result: WhyResult, style: Style): string {
  const name = printable(titleOf(result));
  const after = result.durationNs > 0 ? ` after ${duration(result.durationNs)}` : '';
  const sections = programThreads(result).flatMap((thread) => threadSection(thread, result, style));
  const found = sections.length > 0 ? 'This is why:' : 'Nothing that was watched kept it alive.';
  const heading = result.stopped
    ? `${name} was still running${after}. ${found}`
    : `${name} ended by itself${after}.`;
  const notes = [
    endingSentence(result),
    ...(result.children ? [] : ['Workers and child processes were not watched.']),
    ...castNotes(result),
  ];
  return joinLines([
    '',
    style.bold(heading),
    ...sections,
    ...remedies(result, style),
    ...notes.flatMap((note) => ['', ...wrap(printable(note))]),
  ]);
}
