import type { RaceResult, RaceRun } from '../race/race';
import type { Outcome } from '../race/tally';
import { titleOf } from './cast';
import { bar, INTERRUPTED_NOTE, joinLines, table, wrap } from './layout';
import * as prose from './race-prose';
import { plainText, printable, type Style, versions } from './style';
import { counted, interval, percent } from './units';

const SHOWN_OUTCOMES = 8;
const SHOWN_LINES = 8;

const clip = (line: string): string => plainText(line, 160);

/** A few lines of the output, around the first that differs. */
function excerpt(outcome: Outcome, differs: number | undefined, style: Style): string[] {
  const lines = prose.linesOf(outcome);
  const from = lines.length <= SHOWN_LINES ? 0 : Math.max(0, (differs ?? 0) - 2);
  const shown = lines.slice(from, from + SHOWN_LINES);
  const after = lines.length - from - shown.length;
  return [
    ...(from > 0 ? [style.dim(`  (${counted(from, 'line')} before)`)] : []),
    ...shown.map((line, i) =>
      from + i === differs ? style.bold(`> ${clip(line)}`) : `${style.dim('│')} ${clip(line)}`,
    ),
    ...(after > 0 || outcome.truncated
      ? [style.dim(`  (${outcome.truncated ? 'more' : counted(after, 'line')} after)`)]
      : []),
    ...(lines.length === 0 ? [style.dim('  (no output)')] : []),
  ];
}

function renderRun(run: RaceRun, result: RaceResult, style: Style): string[] {
  const shown = run.outcomes.slice(0, SHOWN_OUTCOMES);
  const differs = prose.firstDifference(run.outcomes);
  const headings = table(
    shown.map((outcome) => [
      style.cyan(bar(outcome.share.value, 20)),
      style.bold(percent(outcome.share.value)),
      `${outcome.count} of ${run.trials}`,
      style.dim(`95%: ${interval(outcome.share)}`),
      outcome.exitCode === 0 && result.by === 'output' ? '' : prose.endingOf(outcome),
    ]),
    'lrrll',
  );
  const outcomes = shown.flatMap((outcome, i) => {
    const command = prose.replayCommand(outcome, run, result);
    const { replayed } = outcome;
    const tried = replayed
      ? style.dim(`  # repeated it in ${replayed.count} of ${replayed.trials} tries`)
      : '';
    const body = result.by === 'output' ? excerpt(outcome, differs, style) : [];
    for (const line of outcome.failure?.split('\n') ?? [])
      body.push(`${style.red('!')} ${clip(line)}`);
    const cause = shown.length > 1 && prose.causeOf(outcome);
    if (cause) body.push(...wrap(printable(cause)).map(outcome.swap ? style.bold : style.dim));
    if (command) body.push(`$ ${printable(command)}${tried}`);
    return ['', headings[i] as string, ...body.map((line) => `  ${line}`)];
  });
  const hidden = run.outcomes.length - shown.length;
  return [
    style.bold(`${printable(titleOf(result))} on ${versions(run)}`),
    ...outcomes,
    ...(hidden > 0 ? ['', `and ${counted(hidden, 'rarer outcome')}, which --json lists`] : []),
    ...prose.notesOf(run, result).flatMap((note) => ['', ...wrap(note)]),
  ];
}

/** Each outcome's share on each Node. */
function sideBySide({ results, by }: RaceResult): string[] {
  const keyOf = (outcome: Outcome): string =>
    `${prose.endingOf(outcome)} ${by === 'output' ? outcome.stdout : ''}`;
  const all = new Map(
    results.flatMap((run) => run.outcomes.map((outcome) => [keyOf(outcome), outcome])),
  );
  const from = prose.firstDifference([...all.values()]) ?? 0;
  const rows = [...all].slice(0, SHOWN_OUTCOMES).map(([key, outcome]) => {
    const shares = results.map(
      (run) => run.outcomes.find((other) => keyOf(other) === key)?.share.value ?? 0,
    );
    const text =
      by === 'output'
        ? printable(
            prose
              .linesOf(outcome)
              .slice(from, from + 4)
              .join(', ')
              .slice(0, 50),
          )
        : '';
    const ending = outcome.exitCode === 0 && text ? '' : ` (${prose.endingOf(outcome)})`;
    return [...shares.map(percent), `${text}${ending}`.trim()];
  });
  return table(
    [[...results.map((run) => run.node), 'outcome'], ...rows],
    `${'r'.repeat(results.length)}l`,
  );
}

export function renderRace(result: RaceResult, style: Style): string {
  const sections = result.results.map((run) => renderRun(run, result, style));
  if (sections.length > 1) sections.push(sideBySide(result));
  const note = prose.interferenceNote(result);
  if (note) sections.push([style.yellow(note)]);
  if (result.interrupted) sections.push([INTERRUPTED_NOTE]);
  return sections.map(joinLines).join('\n');
}
