// What a race's result means, in words. Both the terminal and the page use them.

import { share } from '../common/share';
import { shellWord } from '../common/shell';
import type { Explanation } from '../race/explain';
import type { RaceResult, RaceRun } from '../race/race';
import { coverageSentences, swapSentence } from '../race/search/words';
import type { Outcome } from '../race/tally';
import { unwatchedNotes } from './cast';
import { counted, percent } from './units';

const INTERFERENCE = {
  'force timer': 'uvscope delayed the loop to make the timer win, so these are not the real odds.',
  'force immediate':
    'uvscope delayed timers to make the immediate win, so these are not the real odds.',
  explore: 'uvscope made events late, so these are possible outcomes, not real odds.',
  replay: "uvscope replayed a token's delays, so these are not the real odds.",
};

export function interferenceNote({ interference }: RaceResult): string | undefined {
  return interference === null ? undefined : INTERFERENCE[interference];
}

export function endingOf({ timedOut, signal, exitCode }: Outcome): string {
  return timedOut ? 'timed out' : signal ? `ended by ${signal}` : `exit code ${exitCode}`;
}

export function linesOf({ stdout }: Outcome): string[] {
  return stdout === '' ? [] : stdout.replace(/\r?\n$/, '').split(/\r?\n/);
}

/** The index of the first line that is not the same in all, if the kept output shows one. */
export function firstDifference(outcomes: Outcome[]): number | undefined {
  const all = outcomes.map(linesOf);
  // The last line of a truncated output is not whole.
  const known = Math.min(
    ...outcomes.map(({ truncated }, i) => (truncated ? (all[i]?.length ?? 0) - 1 : Infinity)),
  );
  const length = Math.min(known, Math.max(...all.map((lines) => lines.length)));
  for (let i = 0; i < length; i++) if (all.some((lines) => lines[i] !== all[0]?.[i])) return i;
  return undefined;
}

function difference(outcomes: Outcome[]): string {
  const line = firstDifference(outcomes);
  if (line !== undefined) return `They first differ at line ${line + 1}.`;
  if (new Set(outcomes.map(endingOf)).size > 1) return 'They differ in how the process ended.';
  const truncated = outcomes.some((outcome) => outcome.truncated);
  return truncated
    ? 'They differ after the part of the output that was kept.'
    : 'They differ in bytes that do not show.';
}

function conclusion(
  { trials, outcomes, ungrouped, coverage }: RaceRun,
  result: RaceResult,
): string {
  const seen = `${counted(outcomes.length, 'outcome')} in ${counted(trials, 'trial')}.`;
  if (outcomes.length === 0) return 'No trial finished.';
  if (outcomes.length === 1) {
    if (coverage && !coverage.complete)
      return `${seen} The search is not complete, so there may be others.`;
    if (result.interference !== null) return seen;
    const bound = percent(share(0, trials).high);
    return `${seen} Another could still come in up to ${bound} of runs (95% confidence); --explore looks for rare ones.`;
  }
  const more =
    ungrouped > 0 ? ` ${counted(ungrouped, 'more trial')} gave others that are not listed.` : '';
  if (result.by === 'exit-code') return seen;
  const hint =
    trials >= 5 && outcomes.length + ungrouped > 0.8 * trials
      ? ' Nearly every run differs: if the output has times or ids, try --by exit-code.'
      : '';
  return `${seen}${more} ${difference(outcomes)}${hint}`;
}

function scheduled({ scheduledIn }: Explanation): string {
  const places: Record<string, string> = {
    main: 'Scheduled in main, before the loop started',
    outside: 'Scheduled outside the loop',
    unknown: 'Scheduled in a phase that could not be seen',
  };
  return places[scheduledIn] ?? `Scheduled in the ${scheduledIn} phase`;
}

const howOften = (count: number): string => (count === 1 ? 'once' : counted(count, 'time'));

const NO_CONTEST = 'no timer of up to 10 ms was scheduled together with an immediate';

function explain(contest: Explanation): string {
  const { winner, count, startedMs, deadlineMs, timersPassMs } = contest;
  const won = `${scheduled(contest)}, the ${winner} won ${howOften(count)}.`;
  const deadline = `the timer started at ${startedMs} ms on the loop's clock, so its deadline was ${deadlineMs} ms`;
  if (timersPassMs === null) {
    return `${won} In one run, ${deadline}, but that did not matter: from there the check phase comes before the next timers pass, so this is no race.`;
  }
  const pass = `In one run, ${deadline}. At the next timers pass the clock read ${timersPassMs} ms`;
  if (winner === 'immediate') return `${won} ${pass}: not yet due, so the loop went on to check.`;
  return timersPassMs >= deadlineMs
    ? `${won} ${pass}: due, so it ran before the loop reached check.`
    : `${won} ${pass}, and the timer fell due while earlier ones ran.`;
}

function explanations({ explained }: RaceRun): string[] {
  if (!explained) return [];
  const source = `From ${counted(explained.trials, 'further run')} with the probe on, which shifts the odds and so is not counted above`;
  if (explained.contests.length === 0)
    return [`${source}: ${NO_CONTEST}, so any difference has another cause.`];
  return [`${source}:`, ...explained.contests.map(explain)];
}

function forcing({ forced, trials }: RaceRun, { interference, children }: RaceResult): string[] {
  if (!forced || trials === 0) return [];
  if (forced.length === 0) {
    return [
      `Nothing was forced: ${NO_CONTEST}.${children ? '' : ' Workers and child processes were left alone; --children follows into them.'}`,
    ];
  }
  return forced.map((contest) => {
    const won = `${scheduled(contest)}, the ${contest.winner} won ${howOften(contest.count)}.`;
    if (interference === `force ${contest.winner}`) return won;
    const reason =
      contest.timersPassMs === null
        ? ': from there the check phase always comes before the next timers pass'
        : '';
    return `${won} That order could not be forced${reason}.`;
  });
}

function searching({ coverage, applied, trials }: RaceRun): string[] {
  if (trials === 0) return [];
  if (coverage) {
    const { singles, pairs } = coverage;
    const more =
      singles.tried < singles.known || pairs.tried < pairs.known ? ['Raise -n to try more.'] : [];
    return [[...coverageSentences(coverage), ...more].join(' ')];
  }
  if (applied === undefined || applied === trials) return [];
  return [
    applied === 0
      ? "The token's event never occurred, so nothing was made late and this is no proof of a fix. If its call has moved to another function or file, explore again."
      : `The token's event occurred in only ${applied} of the trials.`,
  ];
}

/** How an explored outcome came about. */
export function causeOf({ usual, swap }: Outcome): string | undefined {
  if (usual === undefined) return undefined;
  if (usual) return 'The usual outcome: a run with no delays gave it.';
  return swap ? swapSentence(swap) : 'Found by exploring, but no one change was seen to cause it.';
}

export function notesOf(run: RaceRun, result: RaceResult): string[] {
  const noNode = `'${result.script}' was not seen to start any Node, so these outcomes are not of an event loop.`;
  return [
    conclusion(run, result),
    ...(run.startedNode === false
      ? [noNode]
      : [...searching(run), ...forcing(run, result), ...explanations(run)]),
    ...unwatchedNotes(run.unwatched),
  ];
}

export function replayCommand(
  { replay }: Outcome,
  run: RaceRun,
  result: RaceResult,
): string | undefined {
  if (replay === undefined || run.outcomes.length < 2 || result.interference !== 'explore')
    return undefined;
  const words = [
    ...['uvscope', 'race', '--replay', replay],
    ...(run.path === process.execPath ? [] : ['--node', run.path]),
    ...(result.by === 'output' ? [] : ['--by', result.by]),
    ...(result.children ? [] : ['--no-children']),
    ...[result.script, ...result.args],
  ];
  return words.map(shellWord).join(' ');
}
