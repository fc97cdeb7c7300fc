import { withCommas } from '../common/count';
import type { RaceResult, RaceRun } from '../race/race';
import { hasFailed, type Outcome } from '../race/tally';
import type { SweepResult } from '../sweep/sweep';
import { titleOf } from './cast';
import { INTERRUPTED_NOTE } from './layout';
import { LONGEST_TEXT, type PageOutcome, type RacePage, type SweepPage } from './page/data';
import * as prose from './race-prose';
import { plainText, versions } from './style';
import { predictedShare, SWEEP_MEANING, SWEEP_TITLE, sweepFigures } from './sweep';
import { counted, interval, percent } from './units';

const SHOWN_LINES = 200;
/** The gap from which the timer is predicted always to win. */
const CERTAIN_US = 1000;

const clip = (line: string): string => plainText(line, LONGEST_TEXT);

function failureOf(outcome: Outcome): PageOutcome['failure'] {
  if (!hasFailed(outcome)) return undefined;
  const stderr = prose.linesOf({ ...outcome, stdout: outcome.stderr }).map(clip);
  const error = outcome.failure?.split('\n').map(clip).join(' ');
  const more = stderr.length - SHOWN_LINES;
  return {
    summary: `Failed: ${prose.endingOf(outcome)}.${error ? ` ${error}` : ''}`,
    stderr: [
      ...stderr.slice(0, SHOWN_LINES),
      ...(more > 0 ? [`(${counted(more, 'more line')})`] : []),
    ],
  };
}

function replayOf(outcome: Outcome, run: RaceRun, result: RaceResult): PageOutcome['replay'] {
  const command = prose.replayCommand(outcome, run, result);
  const { replayed } = outcome;
  const tried = replayed ? ` (it did in ${replayed.count} of ${replayed.trials} tries)` : '';
  return command
    ? { label: `To replay this outcome, run this command${tried}:`, command }
    : undefined;
}

function outcomesOf(run: RaceRun, result: RaceResult): PageOutcome[] {
  const differs = result.by === 'output' ? prose.firstDifference(run.outcomes) : undefined;
  const from = (differs ?? 0) < SHOWN_LINES / 2 ? 0 : (differs as number) - 3;
  return run.outcomes.map((outcome) => {
    const all = prose.linesOf(outcome);
    const shown = all.slice(from, from + SHOWN_LINES);
    const total = `${outcome.truncated ? 'at least ' : ''}${withCommas(all.length)}`;
    const remarks = [
      all.length === 0 && !outcome.truncated && 'No output.',
      (outcome.truncated || shown.length < all.length) &&
        `Only ${counted(shown.length, 'line')} of ${total}, from line ${from + 1}.`,
      shown.some(({ length }) => length > LONGEST_TEXT) &&
        `Lines are cut short at ${counted(LONGEST_TEXT, 'character')}.`,
      result.by !== 'output' && all.length > 0 && 'This is the output of the first such trial.',
    ];
    return {
      share: outcome.share,
      figures: `${percent(outcome.share.value)} · ${outcome.count} of ${run.trials} · 95%: ${interval(outcome.share)} · ${prose.endingOf(outcome)}`,
      label: prose.causeOf(outcome),
      failure: failureOf(outcome),
      lines: shown.map(clip),
      differs: differs === undefined ? -1 : differs - from,
      remarks: remarks.filter((remark) => typeof remark === 'string'),
      replay: replayOf(outcome, run, result),
    };
  });
}

export function racePage(result: RaceResult): RacePage {
  return {
    kind: 'race',
    title: `Outcomes of ${titleOf(result)}`,
    subtitle:
      prose.interferenceNote(result) ??
      'Each bar is a share of fresh processes, and its whisker is the 95% interval.',
    runs: result.results.map((run) => ({
      title: versions(run),
      outcomes: outcomesOf(run, result),
      notes: prose.notesOf(run, result),
    })),
    warnings: result.interrupted ? [INTERRUPTED_NOTE] : [],
    notes: [],
  };
}

export function sweepPage(result: SweepResult): SweepPage {
  const points = result.points.filter(({ trials }) => trials > 0);
  const widestUs = points.reduce((widest, { gapUs }) => Math.max(widest, gapUs), 1);
  const corners = new Set([0, Math.min(CERTAIN_US, widestUs), widestUs]);
  return {
    kind: 'sweep',
    title: SWEEP_TITLE,
    subtitle: `On a private loop, on ${versions(result)}. Whiskers are 95% intervals, and the dashed line is the prediction.`,
    points: points.map((point) => ({
      ...point,
      label: sweepFigures(point).join(', '),
    })),
    prediction: [...corners].map((gapUs) => [gapUs, predictedShare(gapUs)]),
    table: [['gap', 'timer first', 'trials', '95% interval'], ...points.map(sweepFigures)],
    warnings: result.interrupted ? [INTERRUPTED_NOTE] : [],
    notes: [SWEEP_MEANING],
  };
}
