import type { Latency } from '../loop/monitor';
import { PHASES } from '../loop/phase';
import type { ProfileResult } from '../profile/profile';
import type { Stall } from '../profile/stalls';
import { bar, joinLines, table, wrap } from './layout';
import { causeOf, notesOf, placeOf, stallSummary } from './profile-prose';
import { inPhaseColour, PENDING_NOTE, printable, type Style, versions } from './style';
import { counted, duration, percent } from './units';

const SHOWN_STALLS = 10;
const SHOWN_FRAMES = 5;

function phaseTable({ phases, pollWait }: ProfileResult, style: Style): string[] {
  const rows: [string, Latency][] = PHASES.flatMap((phase) => {
    const latency = phases[phase];
    const name = phase === 'timers' || phase === 'poll' ? `${phase} + pending` : phase;
    return latency ? [[inPhaseColour(style, phase, name), latency]] : [];
  });
  rows.push([style.dim('asleep in poll'), pollWait]);
  const allNs = rows.reduce((sum, [, { totalNs }]) => sum + totalNs, 0) || 1;
  const cells = rows.map(([name, { count, totalNs, p50Ns, p99Ns, maxNs }]) => [
    name,
    bar(Math.round((200 * totalNs) / allNs) / 200, 16),
    `${((100 * totalNs) / allNs).toFixed(1)}%`,
    duration(totalNs),
    count.toLocaleString('en'),
    ...[p50Ns, p99Ns, maxNs].map(duration),
  ]);
  return table(
    [['phase', '', 'share', 'total', 'visits', 'median', '99th', 'max'], ...cells],
    'llrrrrrr',
  );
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
      ? [style.dim(`    and ${counted(others.length, 'shorter stall')} like it`)]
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
