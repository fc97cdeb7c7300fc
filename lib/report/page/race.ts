import type { PageOutcome, RacePage } from './data';
import { html, paragraphs, svg } from './dom';

function outcomeView({ share, figures, lines, differs, remarks }: PageOutcome): HTMLElement {
  const x = (fraction: number): string => `${100 * fraction}%`;
  const whisker = (from: number, to: number, y1: number, y2: number): SVGElement =>
    svg('line', { class: 'whisker', x1: x(from), x2: x(to), y1, y2 });
  const bar = svg(
    'svg',
    { class: 'share', role: 'img', 'aria-label': figures },
    svg('rect', { class: 'track', width: '100%', height: 24 }),
    svg('rect', { class: 'bar', width: x(share.value), height: 24 }),
    whisker(share.low, share.high, 12, 12),
    whisker(share.low, share.low, 5, 19),
    whisker(share.high, share.high, 5, 19),
  );
  const rows = lines.map((line, i) =>
    html(i === differs ? 'mark' : 'span', {}, `${i === differs ? '>' : ' '} ${line}\n`),
  );
  return html(
    'article',
    {},
    html('h3', {}, figures),
    bar,
    ...(lines.length > 0 ? [html('pre', { tabindex: 0 }, ...rows)] : []),
    ...remarks.map((remark) => html('p', { class: 'muted code' }, remark)),
  );
}

export function raceView({ runs }: RacePage): HTMLElement[] {
  const sections = runs.map(({ title, outcomes, notes }) =>
    html('section', {}, html('h2', {}, title), ...outcomes.map(outcomeView), ...paragraphs(notes)),
  );
  return [html('div', { class: 'columns' }, ...sections)];
}
