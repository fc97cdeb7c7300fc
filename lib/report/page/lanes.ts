import { type ScaleLinear, scaleLinear } from 'd3-scale';
import { select } from 'd3-selection';
import { zoom, zoomIdentity, zoomTransform } from 'd3-zoom';
import { ASLEEP, type PageMark, type PageSpan, type TimelinePage } from './data';
import { html } from './dom';

export type Item = PageSpan | PageMark;

const [LABELS, AXIS, LANE, RIGHT] = [76, 26, 28, 12];
/** How near the pointer must be to something, in pixels. */
const REACH = 6;

/** The timeline itself. It is a canvas, because 100,000 elements would take seconds. */
export class Lanes {
  readonly canvas: HTMLCanvasElement;
  selected: Item | undefined;
  readonly #page: TimelinePage;
  readonly #whole: ScaleLinear<number, number>;
  readonly #zoom = zoom<HTMLCanvasElement, unknown>();

  constructor(page: TimelinePage) {
    this.#page = page;
    this.canvas = html('canvas', {
      tabindex: 0,
      role: 'img',
      'aria-label': 'A timeline with a lane for each phase',
    });
    this.canvas.style.height = `${AXIS + LANE * page.lanes.length}px`;
    const items: Item[] = [...page.spans, ...page.marks];
    const endNs = items.reduce(
      (end, [, , timeNs, lengthNs]) => Math.max(end, timeNs + lengthNs),
      1,
    );
    // Node's own start-up would take most of the picture of a short script.
    const firstNs = items.reduce(
      (first, [, , timeNs]) => (timeNs > 0 ? Math.min(first, timeNs) : first),
      endNs,
    );
    const marginNs = 0.03 * (endNs - firstNs) + 1000;
    this.#whole = scaleLinear().domain([Math.max(0, firstNs - marginNs), endNs + marginNs]);
    this.#zoom.scaleExtent([1, Math.max(1, (endNs - firstNs) / 500)]).on('zoom', () => this.draw());
    select(this.canvas).call(this.#zoom);
    new ResizeObserver(() => this.resize()).observe(this.canvas);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.draw());
  }

  get #x(): ScaleLinear<number, number> {
    return zoomTransform(this.canvas).rescaleX(this.#whole);
  }

  /** Zooms about the selection. 0 shows everything. */
  zoomBy(factor: number): void {
    const about = this.selected && this.#x(this.selected[2]);
    if (factor === 0) this.#zoom.transform(select(this.canvas), zoomIdentity);
    else
      this.#zoom.scaleBy(select(this.canvas), factor, about === undefined ? undefined : [about, 0]);
  }

  /** Selects an item, and scrolls to it if it is out of sight. */
  show(item: Item): void {
    this.selected = item;
    const [from, to] = [this.#x(item[2]), this.#x(item[2] + item[3])];
    if (to < LABELS || from > this.canvas.clientWidth - RIGHT)
      this.#zoom.translateTo(select(this.canvas), this.#whole(item[2]), 0);
    this.draw();
  }

  /** What is under a point. Lines and stalls come before the spans behind them. */
  itemAt(px: number, py: number): Item | undefined {
    const [x, lane] = [this.#x, Math.floor((py - AXIS) / LANE)];
    const nearest = (items: Item[]): Item | undefined => {
      let [best, least]: [Item | undefined, number] = [undefined, REACH];
      for (const item of items) {
        if (item[0] !== lane) continue;
        const distance = Math.max(x(item[2]) - px, px - x(item[2] + item[3]));
        if (distance < least) [best, least] = [item, distance];
      }
      return best;
    };
    return px < LABELS ? undefined : (nearest(this.#page.marks) ?? nearest(this.#page.spans));
  }

  resize(): void {
    const { clientWidth, clientHeight } = this.canvas;
    Object.assign(this.canvas, {
      width: clientWidth * devicePixelRatio,
      height: clientHeight * devicePixelRatio,
    });
    const extent: [[number, number], [number, number]] = [
      [LABELS, 0],
      [clientWidth - RIGHT, 0],
    ];
    this.#whole.range([LABELS, clientWidth - RIGHT]);
    this.#zoom.extent(extent).translateExtent(extent);
    this.draw();
  }

  draw(): void {
    const pen = this.canvas.getContext('2d') as CanvasRenderingContext2D;
    const style = getComputedStyle(this.canvas);
    const colour = (name: string): string =>
      style.getPropertyValue(`--${name}`) || style.getPropertyValue('--muted');
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.canvas.clientWidth, this.canvas.clientHeight);
    Object.assign(pen, { font: `13px ${style.fontFamily}`, textBaseline: 'middle' });
    this.#drawFrame(pen, colour);
    pen.save();
    pen.beginPath();
    pen.rect(LABELS, AXIS, this.canvas.clientWidth, this.canvas.clientHeight);
    pen.clip();
    this.#drawItems(pen, colour);
    pen.restore();
  }

  #drawFrame(pen: CanvasRenderingContext2D, colour: (name: string) => string): void {
    const [x, { clientWidth, clientHeight }] = [this.#x, this.canvas];
    const inMs = scaleLinear().domain(x.domain().map((ns) => ns / 1e6));
    const count = clientWidth / 130;
    const format = inMs.tickFormat(count);
    pen.textAlign = 'center';
    for (const ms of inMs.ticks(count)) {
      pen.fillStyle = colour('line');
      pen.fillRect(x(ms * 1e6), AXIS - 4, 1, clientHeight);
      pen.fillStyle = colour('muted');
      pen.fillText(`${format(ms)} ms`, x(ms * 1e6), AXIS / 2 - 2);
    }
    pen.textAlign = 'left';
    for (const [lane, name] of this.#page.lanes.entries()) {
      pen.fillStyle = colour('line');
      pen.fillRect(0, AXIS + lane * LANE, clientWidth, 1);
      pen.fillStyle = colour('text');
      pen.fillText(name, 8, AXIS + (lane + 0.5) * LANE);
    }
  }

  /** Calls `paint` for the items in sight, but not for those that add no pixel to their lane. */
  #eachVisible<T extends Item>(
    items: T[],
    paint: (item: T, left: number, top: number, width: number) => void,
  ): void {
    const [x, limit] = [this.#x, this.canvas.clientWidth];
    const painted = this.#page.lanes.map(() => -Infinity);
    for (const item of items) {
      const [lane, , timeNs, lengthNs] = item;
      const [left, right] = [Math.max(x(timeNs), 0), Math.min(x(timeNs + lengthNs), limit)];
      if (right < left || right < (painted[lane] as number) + 0.5) continue;
      painted[lane] = right;
      paint(item, left, AXIS + lane * LANE, Math.max(1.5, right - left));
    }
  }

  #drawItems(pen: CanvasRenderingContext2D, colour: (name: string) => string): void {
    const { lanes, spans, marks } = this.#page;
    const fills = lanes.map((name) =>
      name === ASLEEP ? hatching(pen, colour('muted')) : colour(name),
    );
    this.#eachVisible(spans, ([lane], left, top, width) => {
      pen.fillStyle = fills[lane] as string | CanvasPattern;
      pen.fillRect(left, top + 6, width, LANE - 11);
    });
    Object.assign(pen, {
      fillStyle: colour('text'),
      strokeStyle: colour('page'),
      lineWidth: 3,
      textAlign: 'center',
    });
    this.#eachVisible(marks, ([, , , lengthNs], left, top, width) => {
      if (lengthNs > 0) pen.fillRect(left, top + LANE - 5, width, 3);
      for (const draw of [pen.strokeText, pen.fillText])
        draw.call(pen, lengthNs > 0 ? '▲' : '◆', left + width / 2, top + LANE / 2 + 1);
    });
    Object.assign(pen, { strokeStyle: colour('text'), lineWidth: 2 });
    this.#eachVisible(this.selected ? [this.selected] : [], (_, left, top, width) => {
      const pad = Math.max(2, (18 - width) / 2);
      pen.strokeRect(left - pad, top + 2, width + 2 * pad, LANE - 3);
    });
  }
}

/** Sleep differs from work by pattern, and not only by lane and colour. */
function hatching(pen: CanvasRenderingContext2D, colour: string): CanvasPattern {
  const tile = new OffscreenCanvas(6, 6).getContext('2d') as OffscreenCanvasRenderingContext2D;
  tile.fillStyle = colour;
  for (let i = 0; i < 6; i++) tile.fillRect(i, 5 - i, 1.5, 1.5);
  return pen.createPattern(tile.canvas, 'repeat') as CanvasPattern;
}
