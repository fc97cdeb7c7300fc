import { scaleLinear } from 'd3-scale';
import type { SweepPage } from './data';
import { svg, table } from './dom';

const [WIDTH, HEIGHT, LEFT, BOTTOM, MARGIN] = [900, 400, 64, 52, 16];

export function sweepView({ points, table: rows }: SweepPage): Element[] {
  const widestUs = Math.max(1, ...points.map(({ gapUs }) => gapUs));
  const x = scaleLinear([0, widestUs], [LEFT + MARGIN, WIDTH - 2 * MARGIN]).nice();
  const y = scaleLinear([0, 1], [HEIGHT - BOTTOM, MARGIN]);
  const label = (text: string, at: Record<string, string | number>): SVGElement =>
    svg('text', { 'text-anchor': 'middle', ...at }, text);
  const sorted = [...points].sort((a, b) => a.gapUs - b.gapUs);
  const line = (name: string, of: (point: (typeof points)[0]) => number): SVGElement =>
    svg('polyline', {
      class: name,
      points: sorted.map((point) => `${x(point.gapUs)},${y(of(point))}`).join(' '),
    });

  const chart = svg(
    'svg',
    {
      class: 'chart',
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: 'group',
      'aria-label': "The timer's share of wins, by gap",
    },
    ...y
      .ticks(5)
      .flatMap((tick) => [
        svg('line', { class: 'grid', x1: LEFT, x2: WIDTH - MARGIN, y1: y(tick), y2: y(tick) }),
        label(`${Math.round(100 * tick)}%`, { x: LEFT - 20, y: y(tick) + 4 }),
      ]),
    ...x.ticks(10).map((tick) => label(String(tick), { x: x(tick), y: HEIGHT - BOTTOM + 22 })),
    label('gap before the loop starts (µs)', { x: WIDTH / 2, y: HEIGHT - 6 }),
    label('the timer came first', { transform: `translate(12 ${y(0.5)}) rotate(-90)` }),
    line('predicted', ({ predicted }) => predicted),
    line('measured', ({ share }) => share.value),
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
  return [chart, table(rows)];
}
