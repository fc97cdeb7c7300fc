// What a profile means, in words. Both the terminal and the page use them.

import { withCommas } from '../common/count';
import type { Latency } from '../loop/histogram';
import { PHASES, type Phase } from '../loop/phase';
import type { ProfileResult } from '../profile/profile';
import type { Spinning } from '../profile/thread';
import { countedNoun, detailOf } from './alive';
import { castNotes, inThread, listSome, programThreads, scriptName, threadName } from './cast';
import { endingSentence, siteName } from './ending';
import { gateSentence } from './gate';
import { culpritOf } from './stalls';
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
      const figures = [`${(100 * share).toFixed(1)}%`, duration(totalNs), withCommas(count)];
      return { phase, share, cells: [name, ...figures, ...[p50Ns, p99Ns, maxNs].map(duration)] };
    }),
  ];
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
      ...[thread.iterations, thread.stallCount].map(withCommas),
    ]);
  const more = threads.length - rows.length;
  return [
    ['script', 'process', 'thread', 'watched', 'in phases', 'iterations', 'stalls'],
    ...rows,
    ...(more > 0 ? [[`and ${counted(more, 'more thread')}`]] : []),
  ];
}

export function startupSentence({ startupNs }: ProfileResult): string {
  return `Start-up took ${duration(startupNs)}. Loading modules in that time is left out of the phases and the stalls.`;
}

export function stallSummary(result: ProfileResult): string {
  const { stallCount, thresholdNs, unwatched, children } = result;
  const threads = programThreads(result);
  const over = `of ${duration(thresholdNs)} or more`;
  if (threads.length === 0) return 'No program was watched, so nothing can be said of stalls.';
  if (stallCount > 0) return `${counted(stallCount, 'stall')} ${over}.`;
  const partly = unwatched.length > 0 || !children || threads.some(({ complete }) => !complete);
  const next =
    poolNotes(result).length > 0
      ? ', but jobs waited for the thread pool.'
      : '. --threshold finds shorter ones.';
  return `No stalls ${over}${partly ? ' in what was watched' : ''}${next}`;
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

function spinnerOf(spinning: Spinning): string {
  const { site, frames } = spinning;
  if (site) return `It kept calling ${site.name}, at ${siteName(site)}.`;
  return frames[0]?.package
    ? `It kept calling the package ${culpritOf(spinning)}.`
    : 'No function of the program was seen in it.';
}

function spinningNotes(result: ProfileResult): string[] {
  const notes = programThreads(result).flatMap(({ spinning, ...thread }) =>
    spinning
      ? `The loop was spinning${inThread(thread, result)}: it made ${counted(spinning.iterations, 'iteration')} in ${duration(spinning.durationNs)} without sleeping once, which uses a whole core. ${spinnerOf(spinning)}`
      : [],
  );
  return some(notes, 'spun too');
}

function poolNotes(result: ProfileResult): string[] {
  const notes = programThreads(result).flatMap(({ poolWait, ...thread }) =>
    poolWait.maxNs >= result.thresholdNs
      ? `Jobs waited up to ${duration(poolWait.maxNs)} for a pool thread${inThread(thread, result)}. File operations, dns.lookup, crypto and zlib share the pool, which has 4 threads unless UV_THREADPOOL_SIZE gives it more.`
      : [],
  );
  return some(notes, 'waited for the pool too');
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
    ...poolNotes(result),
    ...spinningNotes(result),
    ...aliveNotes(result),
    result.keptAlive?.length && 'uvscope why gives the lines that made them.',
    endingSentence(result),
    dead.length > 0 &&
      `The program died without warning${program.length > 1 ? ` in ${listSome(dead, 3, '; ')}` : ''}, so any stall that it died in and up to 10 seconds of its figures are missing.`,
    suspendedNs > 0 &&
      `It was suspended for ${duration(suspendedNs)}, which is not counted as work.`,
    program.length > 0 &&
      launchers.length > 0 &&
      `Left out, since they only started the program: ${launchers.join(', ')}.`,
    !children && 'Workers and child processes were not watched.',
    ...castNotes(result),
    precision === 'markers' &&
      "This system's stack cannot be read, so a stall that is shown in timers or poll may have been in pending.",
    gateSentence(result) || false,
  ];
  return notes.filter((note) => typeof note === 'string');
}
