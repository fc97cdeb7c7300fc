import type { RaceResult, RaceRun } from '../race/race';
import type { SweepResult } from '../sweep/sweep';
import { titleOf } from './cast';
import { INTERRUPTED_NOTE } from './layout';
import type { PageOutcome, RacePage, SweepPage } from './page/data';
import * as prose from './race-prose';
import { plainText, versions } from './style';
import { predictedShare, SWEEP_MEANING, SWEEP_TITLE, sweepFigures } from './sweep';
import { counted, interval, percent } from './units';

const SHOWN_OUTCOMES = 100;
const SHOWN_LINES = 200;

function outcomesOf(run: RaceRun, result: RaceResult): PageOutcome[] {
  const differs = result.by === 'output' ? prose.firstDifference(run.outcomes) : undefined;
  const from = (differs ?? 0) < SHOWN_LINES / 2 ? 0 : (differs as number) - 3;
  return run.outcomes.slice(0, SHOWN_OUTCOMES).map((outcome) => {
    const all = prose.linesOf(outcome);
    const lines = all.slice(from, from + SHOWN_LINES).map((line) => plainText(line, 2000));
    const partial = outcome.truncated || lines.length < all.length;
    const remarks = [
      partial && `Only ${counted(lines.length, 'line')}, from line ${from + 1}.`,
      prose.replayCommand(outcome, run, result),
    ];
    return {
      share: outcome.share,
      figures: `${percent(outcome.share.value)} · ${outcome.count} of ${run.trials} · 95%: ${interval(outcome.share)} · ${prose.endingOf(outcome)}`,
      lines,
      differs: differs === undefined ? -1 : differs - from,
      remarks: remarks.filter((remark) => typeof remark === 'string'),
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
    notes: result.interrupted ? [INTERRUPTED_NOTE] : [],
  };
}

export function sweepPage(result: SweepResult): SweepPage {
  const points = result.points.filter(({ trials }) => trials > 0);
  return {
    kind: 'sweep',
    title: SWEEP_TITLE,
    subtitle: `On a private loop, on ${versions(result)}. Whiskers are 95% intervals, and the dashed line is the prediction.`,
    points: points.map((point) => ({
      ...point,
      predicted: predictedShare(point.gapUs),
      label: sweepFigures(point).join(', '),
    })),
    table: [['gap', 'timer first', 'trials', '95% interval'], ...points.map(sweepFigures)],
    notes: [SWEEP_MEANING, ...(result.interrupted ? [INTERRUPTED_NOTE] : [])],
  };
}
