import type { BenchResult, PhaseLatency } from '../bench/bench';
import { withCommas } from '../common/count';
import { PHASES } from '../loop/phase';
import { INTERRUPTED_NOTE, joinLines, table, wrap } from './layout';
import { inPhaseColour, PENDING_NOTE, type Style, versions } from './style';
import { duration, percent } from './units';

const SCHEDULING_NAMES = {
  timer: '1 ms timer (lateness)',
  immediate: 'immediate',
  tick: 'tick',
  promise: 'promise job',
  async: 'async send (private loop)',
  readFile: 'file read',
};

function phaseTable(
  title: string,
  figures: PhaseLatency[],
  counts: number[],
  style: Style,
): string[] {
  const rows = PHASES.map((phase) => [
    inPhaseColour(style, phase),
    ...counts.flatMap((count) => {
      const latency = figures.find(
        (each) => each.phase === phase && each.handles === count,
      )?.latency;
      return latency ? [duration(latency.p50Ns), style.dim(duration(latency.p99Ns))] : ['-', ''];
    }),
  ]);
  const heading = ['handles', ...counts.flatMap((count) => [withCommas(count), ''])];
  return ['', style.bold(title), ...table([heading, ...rows], `l${'rl'.repeat(counts.length)}`)];
}

export function renderBench(result: BenchResult, style: Style): string {
  const { phases, scheduling, probe } = result;
  const counts = [...new Set(phases.map(({ handles }) => handles))].sort((a, b) => a - b);
  const titleOf = ({ loop, mode }: PhaseLatency): string =>
    loop === 'host' ? "Node's own loop" : `A private loop under '${mode}'`;
  const tables = [...new Set(phases.map(titleOf))].flatMap((title) =>
    phaseTable(
      title,
      phases.filter((each) => titleOf(each) === title),
      counts,
      style,
    ),
  );
  const delays = Object.entries(scheduling).map(([kind, { p50Ns, p99Ns, maxNs }]) => [
    SCHEDULING_NAMES[kind as keyof typeof SCHEDULING_NAMES],
    ...[p50Ns, p99Ns, maxNs].map(duration),
  ]);
  const notes = [
    `A dash is a phase that has no entry when it is empty, or that JavaScript cannot fill or empty. ${PENDING_NOTE}`,
    probe &&
      `The probe itself adds ${duration(probe.privateNs)} to an iteration of a private loop and ${duration(probe.hostNs)} to one of Node's, shared among the phases above.`,
    result.noisy &&
      `Warning: this machine is noisy. Other work took ${percent(result.noise)} of the time, so distrust the 99th percentiles, and run it again when the machine is quiet.`,
    result.interrupted && INTERRUPTED_NOTE,
  ];
  return joinLines([
    style.bold(`What each phase costs, on ${versions(result)}`),
    'Each pair is the median and the 99th percentile of one visit, with an empty callback on each handle.',
    ...tables,
    '',
    style.bold('From scheduling to callback'),
    ...table([['', 'median', '99th', 'max'], ...delays], 'lrrr'),
    ...notes.flatMap((note) => (note ? ['', ...wrap(note)] : [])),
  ]);
}
