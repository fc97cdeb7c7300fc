import type { PageOutcome, RacePage } from './data';
import { html, paragraphs, svg } from './dom';

function shareBar({ share, figures }: PageOutcome): SVGElement {
  const x = (fraction: number): string => `${100 * fraction}%`;
  const whisker = (from: number, to: number, y1: number, y2: number): SVGElement =>
    svg('line', { class: 'whisker', x1: x(from), x2: x(to), y1, y2 });
  return svg(
    'svg',
    { class: 'share', role: 'img', 'aria-label': figures },
    svg('rect', { class: 'track', width: '100%', height: 24 }),
    svg('rect', { class: 'bar', width: x(share.value), height: 24 }),
    whisker(share.low, share.high, 12, 12),
    whisker(share.low, share.low, 5, 19),
    whisker(share.high, share.high, 5, 19),
  );
}

function outputView({ lines, differs }: PageOutcome): HTMLElement[] {
  if (lines.length === 0) return [];
  const text = (some: string[]): string => some.map((line) => `  ${line}\n`).join('');
  if (lines[differs] === undefined) return [html('pre', { tabindex: 0 }, text(lines))];
  const mark = html('mark', {}, `> ${lines[differs]}\n`);
  const [before, after] = [lines.slice(0, differs), lines.slice(differs + 1)];
  return [html('pre', { tabindex: 0 }, text(before), mark, text(after))];
}

function stderrView(lines: string[]): HTMLElement[] {
  if (lines.length === 0) return [];
  const summary = html('summary', {}, 'The start of stderr, in the first such trial');
  return [html('details', {}, summary, html('pre', { tabindex: 0 }, lines.join('\n')))];
}

function outcomeView(outcome: PageOutcome): HTMLElement {
  const { figures, label, failure, remarks, replay } = outcome;
  return html(
    'article',
    {},
    ...paragraphs(label ? [label] : [], 'label'),
    html('h3', {}, figures),
    shareBar(outcome),
    ...paragraphs(failure ? [failure.summary] : [], 'ending failed'),
    ...outputView(outcome),
    ...paragraphs(remarks, 'muted'),
    ...stderrView(failure?.stderr ?? []),
    ...(replay
      ? [html('p', { class: 'muted' }, replay.label), html('code', {}, replay.command)]
      : []),
  );
}

export function raceView({ runs }: RacePage): HTMLElement[] {
  const sections = runs.map(({ title, outcomes, notes }) =>
    html('section', {}, html('h2', {}, title), ...paragraphs(notes), ...outcomes.map(outcomeView)),
  );
  // A long output opens at the line that differs. Every place is read before any is scrolled to.
  queueMicrotask(() => {
    const marks = [...document.querySelectorAll('mark')];
    const tops = marks.map(({ offsetTop }) => offsetTop);
    for (const [i, mark] of marks.entries()) mark.parentElement?.scrollTo(0, (tops[i] ?? 0) - 100);
  });
  return [html('div', { class: 'columns' }, ...sections)];
}
