import { duration } from '../units';
import { ASLEEP, type PageMark, type TimelinePage } from './data';
import { loopDiagram } from './diagram';
import { button, html, paragraphs, table } from './dom';
import { type Item, Lanes } from './lanes';

/** How many lines or stalls are listed at a time. */
const WINDOW = 200;

const isMark = (item: Item): item is PageMark => item.length > 4;

function describe(item: Item, lanes: string[]): string[] {
  const [lane, iteration, timeNs, lengthNs] = item;
  const name = lanes[lane] === ASLEEP ? 'asleep in poll' : lanes[lane];
  const place = `${name}, iteration ${iteration}, at ${(timeNs / 1e6).toFixed(3)} ms${lengthNs > 0 ? `, for ${duration(lengthNs)}` : ''}`;
  return isMark(item) ? [place, `${item[4]}: ${item[5]}`, ...item[6]] : [place];
}

/** The lines or stalls around the current step. Those that are still to come are dimmed. */
function markList(
  { marks, lanes }: TimelinePage,
  choose: (mark: PageMark) => void,
): [HTMLElement, (past: number) => void] {
  const list = html('ol', { class: 'marks' });
  let first = -1;
  const update = (past: number): void => {
    const from = Math.max(0, past - 1 - ((past - 1) % WINDOW));
    if (from !== first) {
      first = from;
      const row = (mark: PageMark): HTMLElement => {
        const place = `${mark[3] > 0 ? duration(mark[3]) : mark[1]} ${lanes[mark[0]]}`;
        return html(
          'li',
          {},
          button([html('span', { class: 'muted' }, place), mark[5]], () => choose(mark)),
        );
      };
      list.replaceChildren(...marks.slice(from, from + WINDOW).map(row));
    }
    for (const [i, row] of [...list.children].entries())
      row.className = from + i >= past ? 'later' : from + i === past - 1 ? 'latest' : '';
    const latest = list.querySelector<HTMLElement>('.latest');
    list.scrollTop = latest ? latest.offsetTop - list.clientHeight / 2 : 0;
  };
  return [list, update];
}

export function timelineView(page: TimelinePage): HTMLElement[] {
  const steps: Item[] = [...page.spans, ...page.marks].sort((a, b) => a[2] - b[2]);
  const lanes = new Lanes(page);
  const diagram = loopDiagram();
  const details = html('div', { class: 'details code', role: 'status' });
  const [list, updateList] = markList(page, (mark) => go(steps.indexOf(mark)));
  const noun = page.kind === 'trace' ? 'line' : 'stall';
  let step = 0;

  const tell = (item: Item | undefined): void =>
    details.replaceChildren(...paragraphs(item ? describe(item, page.lanes) : []));
  function go(to: number): void {
    const item = steps[to];
    if (item === undefined) return;
    step = to;
    const name = page.lanes[item[0]] as string;
    diagram.light(name === ASLEEP ? 'poll' : name, [name, `iteration ${item[1]}`]);
    lanes.show(item);
    tell(item);
    updateList(steps.reduce((past, each, i) => (i <= to && isMark(each) ? past + 1 : past), 0));
  }

  const controls: [key: string, label: string, action: () => void][] = [
    ['ArrowLeft', '← Back', () => go(step - 1)],
    ['ArrowRight', '→ Step', () => go(step + 1)],
    [
      'ArrowUp',
      `↑ Previous ${noun}`,
      () => go(steps.findLastIndex((item, i) => i < step && isMark(item))),
    ],
    [
      'ArrowDown',
      `↓ Next ${noun}`,
      () => go(steps.findIndex((item, i) => i > step && isMark(item))),
    ],
    ['Home', 'Home', () => go(0)],
    ['End', 'End', () => go(steps.length - 1)],
    ['+', '+ Zoom in', () => lanes.zoomBy(2)],
    ['-', '− Zoom out', () => lanes.zoomBy(0.5)],
    ['0', '0 Fit', () => lanes.zoomBy(0)],
  ];
  document.addEventListener('keydown', (event) => {
    const control = controls.find(([key]) => key === (event.key === '=' ? '+' : event.key));
    if (!control || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    control[2]();
  });
  const under = ({ offsetX, offsetY }: MouseEvent): Item | undefined =>
    lanes.itemAt(offsetX, offsetY);
  lanes.canvas.addEventListener('mousemove', (event) => tell(under(event) ?? steps[step]));
  lanes.canvas.addEventListener('mouseleave', () => tell(steps[step]));
  lanes.canvas.addEventListener('click', (event) => go(steps.indexOf(under(event) as Item)));

  // A trace opens at its start, and a profile at its worst stall.
  const worst = page.marks.reduce<PageMark | undefined>(
    (a, b) => (b[3] > (a?.[3] ?? 0) ? b : a),
    undefined,
  );
  queueMicrotask(() => {
    lanes.resize(); // it is in the document by now
    go(worst ? steps.indexOf(worst) : 0);
  });
  const legend = `${page.kind === 'trace' ? '◆ is a printed line' : '▲ is a stall'}, and hatching is sleep. The buttons name their keys. Scroll to zoom, drag to move, and point or click for details.`;
  return [
    html(
      'div',
      { class: 'controls' },
      ...controls.map(([, label, action]) => button([label], action)),
    ),
    lanes.canvas,
    html('p', { class: 'muted' }, legend),
    html(
      'div',
      { class: 'panels' },
      ...(page.kind === 'trace' ? [diagram.element] : []),
      html('section', {}, html('h2', {}, page.kind === 'trace' ? 'Output' : 'Stalls'), list),
      html('section', {}, html('h2', {}, 'Details'), details),
    ),
    ...(page.table.length > 0 ? [table(page.table)] : []),
  ];
}
