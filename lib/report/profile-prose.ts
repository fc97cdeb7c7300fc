// What a profile means, in words. Both the terminal and the page use them.
import { isAbsolute, relative } from 'node:path';
import type { Latency } from '../loop/monitor';
import { PHASES, type Phase } from '../loop/phase';
import type { StackFrame } from '../profile/frames';
import type { ProfileResult } from '../profile/profile';
import type { Stall } from '../profile/stalls';
import { counted, duration } from './units';

interface PhaseRow {
  phase?: Phase | undefined;
  share?: number;
  cells: string[];
}

/** The table of phases, heading first. */
export function phaseRows({ phases, pollWait }: ProfileResult): PhaseRow[] {
  const rows = PHASES.flatMap((phase): [Phase | undefined, string, Latency][] => {
    const latency = phases[phase];
    return latency
      ? [[phase, phase === 'timers' || phase === 'poll' ? `${phase} + pending` : phase, latency]]
      : [];
  });
  rows.push([undefined, 'asleep in poll', pollWait]);
  const allNs = rows.reduce((sum, [, , { totalNs }]) => sum + totalNs, 0) || 1;
  return [
    { cells: ['phase', 'share', 'total', 'visits', 'median', '99th', 'max'] },
    ...rows.map(([phase, name, { count, totalNs, p50Ns, p99Ns, maxNs }]) => {
      const share = totalNs / allNs;
      const figures = [
        `${(100 * share).toFixed(1)}%`,
        duration(totalNs),
        count.toLocaleString('en'),
      ];
      return { phase, share, cells: [name, ...figures, ...[p50Ns, p99Ns, maxNs].map(duration)] };
    }),
  ];
}

export function causeOf({ cause, longestCallbackNs, stuck, frames }: Stall): string {
  const causes = {
    'one callback': 'one slow callback',
    'many callbacks': `many callbacks, none seen to run for over ${duration(longestCallbackNs)}`,
    ticks: 'a chain of process.nextTick callbacks starved the loop',
    'promise jobs': 'promise jobs, one slow or a long chain, starved the loop',
    unknown:
      stuck && frames.length === 0
        ? 'blocked in a native call, where no stack can be taken'
        : 'cause not seen',
  };
  return `${causes[cause]}${stuck ? '; stuck there when it was stopped' : ''}`;
}

export function placeOf({ file, line, hotLine, calling }: StackFrame): string {
  if (file === '') return '';
  const near = isAbsolute(file) ? relative('.', file) : file;
  const hot = hotLine === null || hotLine === line ? '' : `, hottest at line ${hotLine}`;
  return `${near.startsWith('..') ? file : near}:${line}${hot}${calling ? `, in ${calling}` : ''}`;
}

export function stallSummary({ stallCount, thresholdNs }: ProfileResult): string {
  const over = `of ${duration(thresholdNs)} or more`;
  return stallCount === 0
    ? `No stalls ${over}. --threshold finds shorter ones.`
    : `${counted(stallCount, 'stall')} ${over}.`;
}

const KILLED = {
  stuck: 'it was stuck, and so could not act on the signal',
  'interrupted again': 'Ctrl-C was pressed while it was shutting down',
  'too slow': 'it had not shut down in time. --kill-after gives it longer',
};

export function notesOf({
  spinning,
  stopped,
  killed,
  keptAlive,
  complete,
  precision,
}: ProfileResult): string[] {
  const holders = keptAlive?.map(
    ({ type, detail, count }) =>
      `${count > 1 ? `${count} × ` : ''}${type}${detail && ` (${detail})`}`,
  );
  const notes = [
    spinning &&
      `The loop was spinning: it made ${counted(spinning.iterations, 'iteration')} in ${duration(spinning.durationNs)} without sleeping once. A chain of setImmediate calls or an idle handle does that, and uses a whole core.`,
    stopped &&
      holders?.length &&
      `When it was stopped, these kept the loop alive: ${holders.join(', ')}.`,
    killed && `uvscope killed the program: ${KILLED[killed]}.`,
    !complete && 'The program died without warning, so up to its last 10 seconds are missing.',
    precision === 'markers' &&
      "This system's stack cannot be read, so a stall that is shown in timers or poll may have been in pending.",
  ];
  return notes.filter((note) => typeof note === 'string');
}
