import type { Stall } from '../inside/stalls/stalls';
import type { StallGroup } from '../profile/groups';
import type { ProfileResult } from '../profile/profile';
import { inThread, listSome, programThreads, threadName, titleOf } from './cast';
import { siteName } from './ending';
import { bar, joinLines, table, wrap } from './layout';
import { notesOf, phaseRows, stallSummary, startupSentence, threadRows } from './profile-prose';
import { causeOf, culpritOf, frameRows } from './stalls';
import { inPhaseColour, PENDING_NOTE, printable, type Style, versions } from './style';
import { counted, duration } from './units';

/** Further groups get a line each. */
const FULL_GROUPS = 10;
const SHOWN_THREADS = 12;
const SHOWN_FRAMES = 5;

function phaseTable(result: ProfileResult, style: Style): string[] {
  const rows = phaseRows(result).map(({ phase, share, cells: [name = '', ...figures] }) => [
    phase ? inPhaseColour(style, phase, name) : name,
    share === undefined ? '' : bar(share < 0.005 ? 0 : share, 16),
    ...figures,
  ]);
  return table(rows, 'llrrrrrr');
}

function renderStall(stall: Stall, result: ProfileResult, style: Style): string[] {
  const where = `${inPhaseColour(style, stall.phase)}, iteration ${stall.iteration}, at ${duration(stall.timeNs)}`;
  const thread = inThread(stall, result);
  const frames = frameRows(stall, SHOWN_FRAMES).map(([share = '', name = '', place = '']) => [
    share,
    printable(name),
    style.dim(printable(place)),
  ]);
  return [
    '',
    `${style.bold(duration(stall.durationNs))} in ${where}: ${causeOf(stall)}`,
    ...(thread ? [`    ${printable(thread.trim())}`] : []),
    ...table(frames, 'rll').map((row) => `    ${row}`),
  ];
}

function renderGroup(group: StallGroup, result: ProfileResult, style: Style): string[] {
  const { count, totalNs, threads } = group;
  const stall = result.stalls[group.longest] as Stall;
  const culprit = group.site || stall.frames[0]?.package ? `in ${culpritOf(stall)}` : 'like it';
  const others = threads.slice(1).map((each) => threadName(each, result.threads));
  const elsewhere = others.length > 0 ? `, also in ${listSome(others, 4, '; ')}` : '';
  const summary = `the longest of ${counted(count, 'stall')} ${culprit}, ${duration(totalNs)} in all${elsewhere}`;
  return [
    ...renderStall(stall, result, style),
    ...(count > 1 ? [`    ${printable(summary)}`] : []),
  ];
}

function renderGroups(result: ProfileResult, style: Style): string[] {
  const { groups, stalls } = result;
  const full = groups.slice(0, FULL_GROUPS);
  const stuck = stalls.filter(
    (stall, i) => stall.stuck && !full.some(({ longest }) => longest === i),
  );
  const brief = groups.slice(FULL_GROUPS).map(({ site, count, longest }) => {
    const stall = stalls[longest] as Stall;
    const culprit = printable(culpritOf(stall) || stall.cause);
    const place = style.dim(printable(site ? siteName(site) : ''));
    return [duration(stall.durationNs), counted(count, 'stall'), culprit, place];
  });
  return [
    ...full.flatMap((group) => renderGroup(group, result, style)),
    ...stuck.flatMap((stall) => renderStall(stall, result, style)),
    ...(brief.length > 0
      ? [
          '',
          'The others, each with its longest:',
          ...table(brief, 'rrll').map((row) => `    ${row}`),
        ]
      : []),
  ];
}

function renderFigures(result: ProfileResult, style: Style): string[] {
  const threads = threadRows(result, SHOWN_THREADS).map((row) => row.map(printable));
  const main = programThreads(result)[0];
  return [
    '',
    style.bold(
      `${printable(titleOf(result))}: ${counted(result.iterations, 'iteration')} in ${duration(result.durationNs)}${printable(main ? inThread(main, result) : '')}, on ${versions(result)}`,
    ),
    '',
    ...phaseTable(result, style),
    style.dim(PENDING_NOTE),
    style.dim(startupSentence(result)),
    ...(threads.length > 0 ? ['', ...table(threads, 'lrrrrrr')] : []),
  ];
}

export function renderProfile(result: ProfileResult, style: Style): string {
  return joinLines([
    ...(programThreads(result).length > 0 ? renderFigures(result, style) : []),
    '',
    style.bold(stallSummary(result)),
    ...renderGroups(result, style),
    ...notesOf(result).flatMap((note) => ['', ...wrap(printable(note))]),
  ]);
}
