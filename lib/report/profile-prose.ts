// What a profile means, in words. Both the terminal and the page use them.

import type { ThreadId } from '../common/thread';
import type { StackFrame } from '../inside/stalls/frames';
import type { Stall } from '../inside/stalls/stalls';
import type { Latency } from '../loop/monitor';
import { PHASES, type Phase } from '../loop/phase';
import type { ProfileResult } from '../profile/profile';
import { countedNoun, detailOf } from './alive';
import { castNotes, listSome, nearPath, programThreads, scriptName, threadName } from './cast';
import { endingSentence } from './ending';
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
  const hot = hotLine === null || hotLine === line ? '' : `, hottest at line ${hotLine}`;
  return `${nearPath(file)}:${line}${hot}${calling ? `, in ${calling}` : ''}`;
}

/** The table of threads, heading first. It is empty if there is only one. */
export function threadRows(result: ProfileResult, most: number): string[][] {
  const threads = programThreads(result);
  if (threads.length < 2) return [];
  const busyNs = ({ phases }: (typeof threads)[0]): number =>
    Object.values(phases).reduce((sum, phase) => sum + (phase?.totalNs ?? 0), 0);
  // If they do not all fit, those with stalls and then the busiest are shown.
  const ranked = threads
    .slice(1)
    .sort((a, b) => b.stallCount - a.stallCount || busyNs(b) - busyNs(a));
  const shown = new Set([threads[0], ...ranked.slice(0, most - 1)]);
  const rows = threads
    .filter((thread) => shown.has(thread))
    .map((thread) => [
      scriptName(thread),
      ...[thread.pid, thread.threadId].map(String),
      ...[thread.durationNs, busyNs(thread)].map(duration),
      ...[thread.iterations, thread.stallCount].map((count) => count.toLocaleString('en')),
    ]);
  const more = threads.length - rows.length;
  return [
    ['script', 'process', 'thread', 'watched', 'in phases', 'iterations', 'stalls'],
    ...rows,
    ...(more > 0 ? [[`and ${counted(more, 'more thread')}`]] : []),
  ];
}

/** Such as " in process 41 (app.js)". It is empty if the program had only one thread. */
export function inThread(id: ThreadId, result: ProfileResult): string {
  return programThreads(result).length > 1 ? ` in ${threadName(id, result.threads)}` : '';
}

export function stallSummary(result: ProfileResult): string {
  const { stallCount, thresholdNs, unwatched, children } = result;
  const threads = programThreads(result);
  const over = `of ${duration(thresholdNs)} or more`;
  if (threads.length === 0) return 'No program was watched, so nothing can be said of stalls.';
  if (stallCount > 0) return `${counted(stallCount, 'stall')} ${over}.`;
  const partly = unwatched.length > 0 || !children || threads.some(({ complete }) => !complete);
  return `No stalls ${over}${partly ? ' in what was watched' : ''}. --threshold finds shorter ones.`;
}

function aliveNotes(result: ProfileResult): string[] {
  const notes = programThreads(result).flatMap((thread) => {
    const holders = (result.keptAlive ?? [])
      .filter(({ pid, threadId }) => pid === thread.pid && threadId === thread.threadId)
      .map((each) => `${countedNoun(each)}${each.detail && ` (${detailOf(each)})`}`);
    const where = inThread(thread, result);
    return holders.length > 0
      ? `When it was stopped, these kept the loop alive${where}: ${holders.join(', ')}.`
      : [];
  });
  return some(notes, 'was kept alive too');
}

function spinningNotes(result: ProfileResult): string[] {
  const notes = programThreads(result).flatMap(({ spinning, ...thread }) =>
    spinning
      ? `The loop was spinning${inThread(thread, result)}: it made ${counted(spinning.iterations, 'iteration')} in ${duration(spinning.durationNs)} without sleeping once. A chain of setImmediate calls or an idle handle does that, and uses a whole core.`
      : [],
  );
  return some(notes, 'spun too');
}

const MOST_NOTES = 6;

/** The first few of the notes that there is one of for each thread. */
function some(notes: string[], verb: string): string[] {
  const more = notes.length - MOST_NOTES;
  return more <= 0
    ? notes
    : [
        ...notes.slice(0, MOST_NOTES),
        `Each of ${counted(more, 'more thread')} ${verb}; --json lists them.`,
      ];
}

export function notesOf(result: ProfileResult): string[] {
  const { precision, suspendedNs, children, threads } = result;
  const program = programThreads(result);
  const dead = program.filter(({ complete }) => !complete).map((each) => threadName(each, threads));
  const launchers = [...new Set(threads.filter(({ launcher }) => launcher).map(scriptName))];
  const notes = [
    ...spinningNotes(result),
    ...aliveNotes(result),
    result.keptAlive?.length && 'uvscope why gives the lines that made them.',
    endingSentence(result),
    dead.length > 0 &&
      `The program died without warning${program.length > 1 ? ` in ${listSome(dead, 3, '; ')}` : ''}, so its last phase and up to 10 seconds of its figures are missing.`,
    suspendedNs > 0 &&
      `It was suspended for ${duration(suspendedNs)}, which is not counted as work.`,
    program.length > 0 &&
      launchers.length > 0 &&
      `Left out, since they only started the program: ${launchers.join(', ')}.`,
    !children && 'Workers and child processes were not watched.',
    ...castNotes(result),
    precision === 'markers' &&
      "This system's stack cannot be read, so a stall that is shown in timers or poll may have been in pending.",
  ];
  return notes.filter((note) => typeof note === 'string');
}
