import type { SweepPoint, SweepResult } from '../sweep/sweep';
import { INTERRUPTED_NOTE, joinLines, table, wrap } from './layout';
import { type Style, versions } from './style';
import { interval, percent } from './units';

const COLUMNS = 50;

export const SWEEP_TITLE = 'How often setTimeout(0) beats setImmediate';

export const SWEEP_MEANING =
  "The timer wins if the loop's millisecond clock ticks during the gap, so its share should be gap / 1 ms.";

export function predictedShare(gapUs: number): number {
  return Math.min(1, gapUs / 1000);
}

export function sweepFigures({
  gapUs,
  share,
  timerFirst,
  trials,
}: SweepPoint): [string, string, string, string] {
  return [`${gapUs} µs`, percent(share.value), `${timerFirst} of ${trials}`, interval(share)];
}

function plot({ gapUs, share }: SweepPoint, style: Style): string {
  const column = (fraction: number): number => Math.round(fraction * COLUMNS);
  const cells = Array<string>(COLUMNS + 1)
    .fill(' ')
    .fill(style.cyan('─'), column(share.low), column(share.high) + 1);
  cells[column(predictedShare(gapUs))] = style.yellow('+');
  cells[column(share.value)] = style.cyan('●');
  return `${style.dim('│')}${cells.join('')}${style.dim('│')}`;
}

export function renderSweep(result: SweepResult, style: Style): string {
  const axis = `${'0%'.padEnd(COLUMNS / 2)}${'50%'.padEnd(COLUMNS / 2 - 1)}100%`;
  const rows = result.points
    .filter((point) => point.trials > 0)
    .map((point) => {
      const [gap, share, trials, range] = sweepFigures(point);
      return [gap, plot(point, style), share, trials, style.dim(range)];
    });
  return joinLines([
    style.bold(`${SWEEP_TITLE}, on ${versions(result)}`),
    '',
    ...table([['gap', axis, '', 'trials', '95%'], ...rows], 'rlrrl'),
    '',
    ...wrap(
      `● is the share, ─ its 95% interval, and + the prediction, where the dot does not hide it. ${SWEEP_MEANING}`,
    ),
    ...(result.interrupted ? [INTERRUPTED_NOTE] : []),
  ]);
}
