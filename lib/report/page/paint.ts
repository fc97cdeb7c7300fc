// Draws the timeline. It is a canvas, because 100,000 elements would take seconds.
import { scaleLinear } from 'd3-scale';
import { ASLEEP } from './data';
import { html } from './dom';
import type { Run, Step } from './steps';

/** In pixels: the width of the lanes' names, the heights of the axis and of a lane, and the margin. */
export const [LABELS, AXIS, LANE, RIGHT] = [76, 26, 28, 12];

export interface Scene {
  run: Run;
  /** The times at the left and right edges of the lanes. */
  fromNs: number;
  toNs: number;
  /** Whose spans and callbacks are drawn. */
  thread: number;
  selected: Step | undefined;
}

interface Box {
  left: number;
  top: number;
  width: number;
}

/** Sleep differs from work by pattern, and not only by lane and colour. */
function hatching(pen: CanvasRenderingContext2D, colour: string): CanvasPattern {
  const canvas = html('canvas', { width: 6, height: 6 });
  const tile = canvas.getContext('2d') as CanvasRenderingContext2D;
  tile.fillStyle = colour;
  for (let i = 0; i < 6; i++) tile.fillRect(i, 5 - i, 1.5, 1.5);
  return pen.createPattern(canvas, 'repeat') as CanvasPattern;
}

class Painter {
  readonly #pen: CanvasRenderingContext2D;
  readonly #style: CSSStyleDeclaration;
  readonly #scene: Scene;
  readonly #width: number;
  readonly #height: number;
  readonly #pixelsPerNs: number;

  constructor(canvas: HTMLCanvasElement, scene: Scene) {
    this.#pen = canvas.getContext('2d') as CanvasRenderingContext2D;
    this.#style = getComputedStyle(canvas);
    this.#scene = scene;
    this.#width = canvas.clientWidth;
    this.#height = canvas.clientHeight;
    this.#pixelsPerNs = (this.#width - LABELS - RIGHT) / (scene.toNs - scene.fromNs);
  }

  paint(): void {
    const pen = this.#pen;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.#width, this.#height);
    Object.assign(pen, { font: `13px ${this.#style.fontFamily}`, textBaseline: 'middle' });
    this.#frame();
    pen.save();
    pen.beginPath();
    pen.rect(LABELS, AXIS, this.#width, this.#height);
    pen.clip();
    this.#bars();
    this.#marks();
    this.#selection();
    pen.restore();
  }

  #colour(name: string): string {
    return this.#style.getPropertyValue(`--${name}`) || this.#style.getPropertyValue('--muted');
  }

  #x(timeNs: number): number {
    return LABELS + (timeNs - this.#scene.fromNs) * this.#pixelsPerNs;
  }

  #frame(): void {
    const [pen, { fromNs, toNs, run }] = [this.#pen, this.#scene];
    const [unitNs, unit] = toNs - fromNs > 5e9 ? [1e9, 's'] : [1e6, 'ms'];
    const axis = scaleLinear().domain([fromNs / unitNs, toNs / unitNs]);
    const count = Math.max(2, (this.#width - LABELS) / 130);
    const format = axis.tickFormat(count);
    let freeFrom = 0;
    for (const tick of axis.ticks(count)) {
      const [x, label] = [this.#x(tick * unitNs), `${format(tick)} ${unit}`];
      const { width } = pen.measureText(label);
      const left = Math.min(x - width / 2, this.#width - width - 4);
      pen.fillStyle = this.#colour('line');
      pen.fillRect(x, AXIS - 4, 1, this.#height);
      if (left < freeFrom) continue;
      pen.fillStyle = this.#colour('muted');
      pen.fillText(label, left, AXIS / 2 - 1);
      freeFrom = left + width + 8;
    }
    for (const [lane, name] of run.page.lanes.entries()) {
      pen.fillStyle = this.#colour('line');
      pen.fillRect(0, AXIS + lane * LANE, this.#width, 1);
      pen.fillStyle = this.#colour('text');
      pen.fillText(name, 8, AXIS + (lane + 0.5) * LANE + 1);
    }
  }

  /** The parts of `steps` that are in sight. Of a run of them on the same pixels, only the first. */
  #boxes(steps: readonly Step[], wanted: (step: Step) => boolean): (Box & { step: Step })[] {
    const boxes: (Box & { step: Step })[] = [];
    const latest: (Box | undefined)[] = [];
    for (const step of steps) {
      const left = Math.max(this.#x(step.timeNs), LABELS);
      const right = Math.min(this.#x(step.timeNs + step.durationNs), this.#width);
      if (right < left || !wanted(step)) continue;
      const before = latest[step.lane];
      if (before && left - before.left < 1 && right <= before.left + before.width) continue;
      const box = { step, left, top: AXIS + step.lane * LANE, width: Math.max(1.5, right - left) };
      latest[step.lane] = box;
      boxes.push(box);
    }
    return boxes;
  }

  /** Where callbacks are known, they are solid and the phases around them are pale. */
  #bars(): void {
    const [pen, { run, thread }] = [this.#pen, this.#scene];
    const { lanes, kind } = run.page;
    const fills = lanes.map((name) =>
      name === ASLEEP ? hatching(pen, this.#colour('muted')) : this.#colour(name),
    );
    const isShown = (step: Step): boolean => step.thread === thread;
    for (const { step, left, top, width } of this.#boxes(run.spans, isShown)) {
      const pale = kind === 'trace' && lanes[step.lane] !== ASLEEP;
      Object.assign(pen, { fillStyle: fills[step.lane], globalAlpha: pale ? 0.4 : 1 });
      pen.fillRect(left, top + 6, width, LANE - 11);
    }
    pen.globalAlpha = 1;
    for (const { step, left, top, width } of this.#boxes(run.callbacks, isShown)) {
      pen.fillStyle = fills[step.lane] as string;
      pen.fillRect(left, top + 6, width > 4 ? width - 1 : width, LANE - 11);
    }
  }

  /** All the outlines are drawn before any mark, so that in a crowd they hide none. */
  #marks(): void {
    const [pen, { run, thread }] = [this.#pen, this.#scene];
    for (const own of [false, true]) {
      const shapes = new Path2D();
      const boxes = this.#boxes(run.marks, (mark) => (mark.thread === thread) === own);
      for (const { step, left, top, width } of boxes) {
        const y = top + LANE / 2 + 0.5;
        if (step.durationNs === 0) shapes.addPath(new Path2D(`M${left},${y - 6}l6,6l-6,6l-6,-6z`));
        else {
          shapes.addPath(new Path2D(`M${left + width / 2},${y - 6}l6,11h-12z`));
          shapes.rect(left, top + LANE - 5, width, 3);
        }
      }
      const fillStyle = this.#colour(own ? 'text' : 'muted');
      Object.assign(pen, { fillStyle, strokeStyle: this.#colour('page'), lineWidth: 3 });
      pen.stroke(shapes);
      pen.fill(shapes);
    }
  }

  #selection(): void {
    const [pen, { selected }] = [this.#pen, this.#scene];
    if (!selected) return;
    const colour = this.#colour('text');
    Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 2 });
    pen.fillRect(this.#x(selected.timeNs) - 0.5, AXIS, 1, this.#height);
    if (selected.type === 'end') return;
    for (const { left, top, width } of this.#boxes([selected], () => true)) {
      const pad = Math.max(2, (18 - width) / 2);
      pen.strokeRect(left - pad, top + 2, width + 2 * pad, LANE - 3);
    }
  }
}

export function paint(canvas: HTMLCanvasElement, scene: Scene): void {
  new Painter(canvas, scene).paint();
}
