import type { ProfileResult } from '../profile/profile';
import type { Stall } from '../profile/stalls';
import { bar, joinLines, table, wrap } from './layout';
import { causeOf, notesOf, phaseRows, placeOf, stallSummary } from './profile-prose';
import { inPhaseColour, PENDING_NOTE, printable, type Style, versions } from './style';
import { counted, duration, percent } from './units';

const SHOWN_STALLS = 10;
const SHOWN_FRAMES = 5;

function phaseTable(result: ProfileResult, style: Style): string[] {
  const rows = phaseRows(result).map(({ phase, share, cells: [name = '', ...figures] }) => [
    phase ? inPhaseColour(style, phase, name) : name,
    share === undefined ? '' : bar(share < 0.005 ? 0 : share, 16),
    ...figures,
  ]);
  return table(rows, 'llrrrrrr');
}

/** Stalls in the same phase and function are shown once, so that a frequent one cannot hide the rest. */
function distinct(stalls: Stall[]): Stall[][] {
  const groups = new Map<string, Stall[]>();
  for (const stall of stalls) {
    const key = JSON.stringify([
      stall.phase,
      stall.stuck,
      stall.frames.slice(0, 2).map(({ file, line }) => [file, line]),
    ]);
    groups.set(key, [...(groups.get(key) ?? []), stall]);
  }
  return [...groups.values()];
}

function renderStall([stall, ...others]: Stall[], style: Style): string[] {
  if (stall === undefined) return [];
  const where = `${inPhaseColour(style, stall.phase)}, iteration ${stall.iteration}, at ${duration(stall.timeNs)}`;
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
    ...table(frames, 'rll').map((row) => `    ${row}`),
    ...(others.length > 0
      ? [style.dim(`    and ${counted(others.length, 'more stall')} like it among the worst`)]
      : []),
  ];
}

export function renderProfile(result: ProfileResult, style: Style): string {
  const groups = distinct(result.stalls).filter(
    ([stall], rank) => rank < SHOWN_STALLS || stall?.stuck,
  );
  return joinLines([
    '',
    style.bold(
      `${printable(result.script)}: ${counted(result.iterations, 'iteration')} in ${duration(result.durationNs)}, on ${versions(result)}`,
    ),
    '',
    ...phaseTable(result, style),
    style.dim(PENDING_NOTE),
    '',
    style.bold(stallSummary(result)),
    ...groups.flatMap((group) => renderStall(group, style)),
    ...notesOf(result).flatMap((note) => ['', ...wrap(printable(note))]),
  ]);
}
