import { scaleLinear } from 'd3-scale';
import type { SweepPage } from './data';
import { html, svg, table } from './dom';

const [LEFT, BOTTOM, MARGIN] = [68, 52, 16];

/** The chart is drawn for its width and never scaled, so its text keeps its size. */
function chart({ points, prediction }: SweepPage, width: number): SVGElement {
  const height = Math.min(400, Math.max(280, width / 2));
  const widestUs = prediction.at(-1)?.[0] ?? 1;
  const x = scaleLinear([0, widestUs], [LEFT + MARGIN, width - 2 * MARGIN]);
  const y = scaleLinear([0, 1], [height - BOTTOM, MARGIN]);
  const label = (text: string, at: Record<string, string | number>): SVGElement =>
    svg('text', { 'text-anchor': 'middle', ...at }, text);
  const sorted = points.toSorted((a, b) => a.gapUs - b.gapUs);
  const line = (name: string, corners: [number, number][]): SVGElement =>
    svg('polyline', {
      class: name,
      points: corners.map(([gapUs, share]) => `${x(gapUs)},${y(share)}`).join(' '),
    });

  return svg(
    'svg',
    { width, height, role: 'group', 'aria-label': "The timer's share of wins, by gap" },
    ...y
      .ticks(5)
      .flatMap((tick) => [
        svg('line', { class: 'grid', x1: LEFT, x2: width - MARGIN, y1: y(tick), y2: y(tick) }),
        label(`${Math.round(100 * tick)}%`, { x: LEFT - 22, y: y(tick) + 4 }),
      ]),
    ...x
      .ticks(Math.max(2, (width - LEFT) / 110))
      .map((tick) => label(String(tick), { x: x(tick), y: height - BOTTOM + 22 })),
    label('gap before the loop starts (µs)', { x: (LEFT + width) / 2, y: height - 6 }),
    label('the timer came first', { transform: `translate(13 ${y(0.5)}) rotate(-90)` }),
    line('predicted', prediction),
    line(
      'measured',
      sorted.map(({ gapUs, share }) => [gapUs, share.value]),
    ),
    ...sorted.map(({ gapUs, share, label: text }) =>
      svg(
        'g',
        { class: 'point', tabindex: 0, role: 'img', 'aria-label': text },
        svg('title', {}, text),
        svg('path', {
          class: 'whisker',
          d: `M${x(gapUs) - 5},${y(share.low)}h10h-5V${y(share.high)}h-5h10`,
        }),
        svg('circle', { class: 'bar', cx: x(gapUs), cy: y(share.value), r: 4.5 }),
      ),
    ),
  );
}

export function sweepView(page: SweepPage): Element[] {
  const box = html('div', { class: 'chart' });
  const draw = (): void => box.replaceChildren(chart(page, box.clientWidth));
  queueMicrotask(draw); // it is in the document by then
  addEventListener('resize', draw);
  return [box, table(page.table)];
}
