import { keyOf } from '../child/roster';
import type { Stall } from '../inside/stalls/stalls';
import type { ProfileResult } from '../profile/profile';
import { programThreads, titleOf } from './cast';
import { bar, joinLines, table, wrap } from './layout';
import {
  causeOf,
  inThread,
  notesOf,
  phaseRows,
  placeOf,
  stallSummary,
  threadRows,
} from './profile-prose';
import { inPhaseColour, PENDING_NOTE, printable, type Style, versions } from './style';
import { counted, duration, percent } from './units';

const SHOWN_STALLS = 10;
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

/** Stalls in the same thread, phase and function are shown once, so that a frequent one cannot hide the rest. */
function distinct(stalls: Stall[]): Stall[][] {
  const groups = new Map<string, Stall[]>();
  for (const stall of stalls) {
    const key = JSON.stringify([
      keyOf(stall),
      stall.phase,
      stall.stuck,
      stall.frames.slice(0, 2).map(({ file, line }) => [file, line]),
    ]);
    groups.set(key, [...(groups.get(key) ?? []), stall]);
  }
  return [...groups.values()];
}

function renderStall([stall, ...others]: Stall[], result: ProfileResult, style: Style): string[] {
  if (stall === undefined) return [];
  const where = `${inPhaseColour(style, stall.phase)}, iteration ${stall.iteration}, at ${duration(stall.timeNs)}`;
  const thread = inThread(stall, result);
  const frames = stall.frames
    .slice(0, SHOWN_FRAMES)
    .map((frame) => [
      percent(Math.round(100 * frame.total) / 100),
      printable(frame.name),
      style.dim(printable(placeOf(frame))),
    ]);
  return [
    '',
    `${style.bold(duration(stall.durationNs))} in ${where}: ${causeOf(stall)}`,
    ...(thread ? [`    ${printable(thread.trim())}`] : []),
    ...table(frames, 'rll').map((row) => `    ${row}`),
    ...(others.length > 0
      ? [style.dim(`    and ${counted(others.length, 'more stall')} like it among the worst`)]
      : []),
  ];
}

/** The worst groups, but each thread's worst before any thread's second, and all that were stuck. */
function chooseGroups(groups: Stall[][]): Stall[][] {
  const threadOf = ([stall]: Stall[]): string => keyOf(stall as Stall);
  const worstOfThread = new Set(
    new Map([...groups].reverse().map((each) => [threadOf(each), each])).values(),
  );
  const firsts = groups.filter((group) => worstOfThread.has(group));
  const chosen = new Set([...new Set([...firsts, ...groups])].slice(0, SHOWN_STALLS));
  return groups.filter((group) => chosen.has(group) || group[0]?.stuck);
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
    ...(threads.length > 0 ? ['', ...table(threads, 'lrrrrrr')] : []),
  ];
}

export function renderProfile(result: ProfileResult, style: Style): string {
  const groups = chooseGroups(distinct(result.stalls));
  const unshown = result.stallCount - groups.flat().length;
  return joinLines([
    ...(programThreads(result).length > 0 ? renderFigures(result, style) : []),
    '',
    style.bold(stallSummary(result)),
    ...groups.flatMap((group) => renderStall(group, result, style)),
    ...(unshown > 0
      ? [
          '',
          style.dim(`Not shown: ${counted(unshown, 'other stall')}. --json has the 100 longest.`),
        ]
      : []),
    ...notesOf(result).flatMap((note) => ['', ...wrap(printable(note))]),
  ]);
}
