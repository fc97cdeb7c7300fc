// The page of a trace or a profile: one current step, and panels that all show it.
import { withCommas } from '../../common/count';
import { type Control, toolbar } from './controls';
import type { TimelinePage } from './data';
import { detailsPanel, schedulerOf } from './details';
import { diagramPanel } from './diagram';
import { html, section, table } from './dom';
import { Lanes } from './lanes';
import { marksPanel } from './marks';
import { queuesPanel } from './queues';
import { sourcePanel } from './source';
import { type Run, type Step, unpack } from './steps';

/** The current step, and the ways to move it. */
class Cursor {
  step: Step | undefined;
  /** The thread that stepping keeps to, if any. */
  thread: number | undefined;
  readonly #steps: Step[];
  readonly #onMove: (step: Step) => void;

  constructor(steps: Step[], onMove: (step: Step) => void) {
    this.#steps = steps;
    this.#onMove = onMove;
  }

  readonly go = (step: Step | undefined): void => {
    if (step === undefined) return;
    this.step = step;
    this.#onMove(step);
  };

  /** Goes to the nearest step of a type, or of any, on one side of the step at `from`. */
  seek(direction: 1 | -1, type?: Step['type'], from: number = this.step?.index ?? 0): void {
    for (let i = from + direction; i >= 0 && i < this.#steps.length; i += direction) {
      const step = this.#steps[i] as Step;
      if ((type ?? step.type) !== step.type || (this.thread ?? step.thread) !== step.thread)
        continue;
      this.go(step);
      return;
    }
  }
}

function stepControls(run: Run, cursor: Cursor): Control[] {
  const noun = run.page.kind === 'trace' ? 'line' : 'stall';
  const toScheduler = (): void => cursor.go(cursor.step && schedulerOf(cursor.step, run));
  const ofCallbacks: Control[] = [
    { key: 'p', label: 'Previous callback', action: () => cursor.seek(-1, 'callback') },
    { key: 'n', label: 'Next callback', action: () => cursor.seek(1, 'callback') },
    { key: 's', label: 'Scheduler', action: toScheduler },
  ];
  return [
    { key: 'ArrowLeft', label: 'Back', action: () => cursor.seek(-1) },
    { key: 'ArrowRight', label: 'Step', action: () => cursor.seek(1) },
    { key: 'ArrowUp', label: `Previous ${noun}`, action: () => cursor.seek(-1, 'mark') },
    { key: 'ArrowDown', label: `Next ${noun}`, action: () => cursor.seek(1, 'mark') },
    ...(run.page.kind === 'trace' ? ofCallbacks : []),
    { key: 'Home', label: 'Home', action: () => cursor.seek(1, undefined, -1) },
    { key: 'End', label: 'End', action: () => cursor.seek(-1, undefined, run.steps.length) },
  ];
}

function viewControls(lanes: Lanes): Control[] {
  return [
    { key: '+', label: 'Zoom in', action: () => lanes.zoomBy(2) },
    { key: '-', label: 'Zoom out', action: () => lanes.zoomBy(0.5) },
    { key: '0', label: 'Fit', action: () => lanes.fit() },
    { key: 'Shift+ArrowLeft', label: 'Earlier', action: () => lanes.panBy(-0.25) },
    { key: 'Shift+ArrowRight', label: 'Later', action: () => lanes.panBy(0.25) },
  ];
}

function threadChooser({ threads }: TimelinePage, cursor: Cursor): HTMLElement {
  const options = ['Every thread', ...threads].map((name) => html('option', {}, name));
  const chooser = html('select', { 'aria-label': 'The thread to step through' }, ...options);
  chooser.addEventListener('change', () => {
    cursor.thread = chooser.selectedIndex > 0 ? chooser.selectedIndex - 1 : undefined;
    for (const direction of [1, -1] as const)
      if (cursor.thread !== undefined && cursor.step?.thread !== cursor.thread)
        cursor.seek(direction);
    chooser.blur(); // or the arrow keys would go on choosing threads
  });
  return chooser;
}

/** A trace opens at its start, and a profile at its worst stall. */
function openingStep({ steps, marks }: Run): Step | undefined {
  const stalls = marks.filter(({ durationNs }) => durationNs > 0);
  return stalls.sort((a, b) => b.durationNs - a.durationNs)[0] ?? steps[0];
}

const LEGENDS = {
  trace:
    'Pale bars are phases, solid bars are callbacks, hatching is sleep and ◆ is a printed line.',
  profile: 'Bars are work, hatching is sleep and ▲ is a stall.',
};

export function timelineView(page: TimelinePage): HTMLElement[] {
  const run = unpack(page);
  const tables = page.tables.filter((rows) => rows.length > 0).map(table);
  if (run.steps.length === 0) return [html('p', {}, 'There is nothing to draw.'), ...tables];
  const lanes = new Lanes(run);
  const several = page.threads.length > 1;
  const whose = html('span', { class: 'muted file' });
  const progress = html('span', { class: 'muted progress' });
  const cursor = new Cursor(run.steps, (step) => {
    lanes.show(step);
    show(step, true);
    whose.textContent = several ? `of ${page.threads[lanes.thread]}` : '';
    progress.textContent = `step ${withCommas(step.index + 1)} of ${withCommas(run.steps.length)}`;
  });
  const details = detailsPanel(run, cursor.go);
  const marks = marksPanel(run, cursor.go);
  const state =
    page.kind === 'trace' ? [sourcePanel(run), diagramPanel(page), queuesPanel(run)] : [];

  let shown: Step | undefined;
  function show(step: Step | undefined, chosen: boolean): void {
    if (step === undefined || (step === shown && !chosen)) return;
    shown = step;
    for (const panel of [details, marks, ...state]) panel.show(step, chosen);
  }
  const { canvas } = lanes;
  const under = ({ offsetX, offsetY }: MouseEvent): Step | undefined =>
    lanes.stepAt(offsetX, offsetY);
  canvas.addEventListener('mousemove', (event) => show(under(event) ?? cursor.step, false));
  canvas.addEventListener('mouseleave', () => show(cursor.step, false));
  canvas.addEventListener('click', (event) => cursor.go(under(event)));
  queueMicrotask(() => {
    lanes.resize(); // it is in the document by now
    cursor.go(openingStep(run));
  });

  const stepping = toolbar('stepping', stepControls(run, cursor));
  stepping.append(...(several ? [threadChooser(page, cursor)] : []), progress);
  const legend = `${LEGENDS[page.kind]}${several ? " Other threads' marks are grey." : ''} Scroll or pinch to zoom, drag to move, and point or click for details.`;
  const timeline = section(
    'timeline',
    ['Timeline', whose, toolbar('viewing', viewControls(lanes))],
    canvas,
  );
  const parts = [details.element, ...state.map(({ element }) => element), timeline, marks.element];
  return [
    stepping,
    html('div', { class: `panels ${page.kind}` }, ...parts),
    html('p', { class: 'muted legend' }, legend),
    ...tables,
  ];
}
