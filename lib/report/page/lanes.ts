import { type ScaleLinear, scaleLinear } from 'd3-scale';
import { select } from 'd3-selection';
import { zoom, zoomIdentity, zoomTransform } from 'd3-zoom';
import { html } from './dom';
import { AXIS, LABELS, LANE, paint, RIGHT } from './paint';
import type { Run, Step } from './steps';
import { instant } from './words';

/** How near the pointer must be to something, in pixels. */
const REACH = 6;
/** The least time that the whole width can show. */
const SHORTEST_NS = 500;
/** Node's own start-up takes less than this, and would take most of the picture of a short script. */
const START_UP_NS = 150e6;

/** The stretch of time that holds the whole run, with a margin. */
function wholeRun({ steps, page }: Run): [number, number] {
  const endNs = steps.reduce(
    (end, step) => Math.max(end, step.timeNs + step.durationNs),
    page.endNs,
  );
  const firstNs = steps.find(({ timeNs }) => timeNs > 0)?.timeNs ?? 0;
  const fromNs = firstNs < Math.min(START_UP_NS, endNs) ? firstNs : 0;
  const marginNs = 0.03 * (endNs - fromNs) + 1000;
  return [Math.max(0, fromNs - marginNs), endNs + marginNs];
}

/** The timeline: which part of the run is in view, and what is where. */
export class Lanes {
  readonly canvas: HTMLCanvasElement;
  /** Whose spans and callbacks are drawn. */
  thread: number = 0;
  readonly #run: Run;
  readonly #whole: ScaleLinear<number, number>;
  readonly #zoom = zoom<HTMLCanvasElement, unknown>();
  #selected: Step | undefined;

  constructor(run: Run) {
    this.#run = run;
    this.canvas = html('canvas', { tabindex: 0, role: 'img' });
    this.canvas.style.height = `${AXIS + LANE * run.page.lanes.length}px`;
    const [fromNs, toNs] = wholeRun(run);
    this.#whole = scaleLinear().domain([fromNs, toNs]);
    this.#zoom
      .scaleExtent([1, Math.max(1, (toNs - fromNs) / SHORTEST_NS)])
      // One finger is left to the browser, so that a swipe up or down scrolls the page.
      .filter((event) => (event.type === 'touchstart' ? event.touches.length > 1 : !event.button))
      .on('zoom', () => this.#draw());
    select(this.canvas).call(this.#zoom).on('dblclick.zoom', null);
    this.#panWithOneFinger();
    new ResizeObserver(() => this.resize()).observe(this.canvas);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.#draw());
  }

  get #x(): ScaleLinear<number, number> {
    return zoomTransform(this.canvas).rescaleX(this.#whole);
  }

  get #inView(): [number, number] {
    return this.#x.domain() as [number, number];
  }

  fit(): void {
    this.#zoom.transform(select(this.canvas), zoomIdentity);
  }

  /** Zooms about the selection, and brings it to the middle. */
  zoomBy(factor: number): void {
    const [fromNs, toNs] = this.#inView;
    const clamp = (timeNs: number): number => Math.min(Math.max(timeNs, fromNs), toNs);
    const step = this.#selected;
    const ends = step ? [step.timeNs, step.timeNs + step.durationNs] : [fromNs, toNs];
    const [startNs = 0, endNs = 0] = step && this.#isInSight(step) ? ends.map(clamp) : ends;
    this.#look((startNs + endNs) / 2, (toNs - fromNs) / factor);
  }

  /** Moves the view later by a fraction of its width, or earlier if that is negative. */
  panBy(fraction: number): void {
    const [fromNs, toNs] = this.#inView;
    this.#look((fromNs + toNs) / 2 + fraction * (toNs - fromNs), toNs - fromNs);
  }

  /** Selects a step, and moves to it if it is out of sight. */
  show(step: Step): void {
    this.#selected = step;
    if (this.#run.recorded.has(step.thread)) this.thread = step.thread;
    const [fromNs, toNs] = this.#inView;
    if (this.#isInSight(step)) this.#draw();
    else
      this.#look(step.timeNs + Math.min(step.durationNs, (toNs - fromNs) / 2) / 2, toNs - fromNs);
  }

  /** What is under a point: a line or stall, or else a callback, or else the span behind them. */
  stepAt(px: number, py: number): Step | undefined {
    const [x, lane] = [this.#x, Math.floor((py - AXIS) / LANE)];
    const [atNs, reachNs] = [x.invert(px), x.invert(REACH) - x.invert(0)];
    const nearest = (steps: Step[], withinNs: number): Step | undefined => {
      let [best, leastNs]: [Step | undefined, number] = [undefined, withinNs];
      for (const step of steps) {
        if (step.lane !== lane || (step.type !== 'mark' && step.thread !== this.thread)) continue;
        // Of those that hold the point, the last to begin is the innermost.
        const awayNs = Math.max(0, step.timeNs - atNs, atNs - step.timeNs - step.durationNs);
        if (awayNs <= leastNs) [best, leastNs] = [step, awayNs];
      }
      return best;
    };
    const { marks, callbacks, spans } = this.#run;
    if (px < LABELS) return undefined;
    return nearest(marks, reachNs) ?? nearest(callbacks, reachNs / 3) ?? nearest(spans, reachNs);
  }

  /** Fits the canvas to its box, and keeps the same stretch of time in view. */
  resize(): void {
    const { clientWidth, clientHeight } = this.canvas;
    const [fromNs, toNs] = this.#inView;
    const right = Math.max(LABELS + 1, clientWidth - RIGHT);
    this.canvas.width = clientWidth * devicePixelRatio;
    this.canvas.height = clientHeight * devicePixelRatio;
    const extent: [[number, number], [number, number]] = [
      [LABELS, 0],
      [right, 0],
    ];
    this.#whole.range([LABELS, right]);
    this.#zoom.extent(extent).translateExtent(extent);
    this.#look((fromNs + toNs) / 2, toNs - fromNs);
  }

  #isInSight({ timeNs, durationNs }: Step): boolean {
    const [fromNs, toNs] = this.#inView;
    return timeNs + durationNs >= fromNs && timeNs <= toNs;
  }

  /** Shows `lengthNs` around a time, or the nearest view that lies within the run. */
  #look(middleNs: number, lengthNs: number): void {
    const [firstNs, lastNs] = this.#whole.domain() as [number, number];
    const shownNs = Math.min(Math.max(lengthNs, SHORTEST_NS), lastNs - firstNs);
    const fromNs = Math.max(firstNs, Math.min(middleNs - shownNs / 2, lastNs - shownNs));
    const scale = (lastNs - firstNs) / shownNs;
    const transform = zoomIdentity.translate(LABELS - scale * this.#whole(fromNs), 0).scale(scale);
    this.#zoom.transform(select(this.canvas), transform);
  }

  #panWithOneFinger(): void {
    let lastX: number | undefined;
    for (const type of ['touchstart', 'touchmove'] as const) {
      const follow = ({ touches }: TouchEvent): void => {
        const x = touches.length === 1 ? touches[0]?.clientX : undefined;
        if (type === 'touchmove' && x !== undefined && lastX !== undefined)
          this.panBy((lastX - x) / (this.canvas.clientWidth - LABELS - RIGHT));
        lastX = x;
      };
      // Capturing, since d3 stops the events of a pinch from going further.
      this.canvas.addEventListener(type, follow, { passive: true, capture: true });
    }
  }

  #draw(): void {
    const [fromNs, toNs] = this.#inView;
    paint(this.canvas, {
      run: this.#run,
      fromNs,
      toNs,
      thread: this.thread,
      selected: this.#selected,
    });
    const label = `A timeline with a lane for each phase, from ${instant(fromNs)} to ${instant(toNs)}`;
    this.canvas.setAttribute('aria-label', label);
  }
}
