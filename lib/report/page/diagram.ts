import { PHASES } from '../../loop/phase';
import type { TimelinePage } from './data';
import { html, section, svg } from './dom';
import { type Panel, phaseOf, type Step } from './steps';
import { LESSONS, threadOf } from './words';

const [CENTRE_X, CENTRE_Y, RADIUS] = [145, 124, 104];

/** The point of the ring that is `index` phases from the top. */
function at(index: number): string {
  const angle = (2 * Math.PI * index) / PHASES.length;
  return `translate(${CENTRE_X + RADIUS * Math.sin(angle)} ${CENTRE_Y - RADIUS * Math.cos(angle)})`;
}

/** The loop as a ring, with the step's phase lit. Any other place is only written in the middle. */
export function diagramPanel(page: TimelinePage): Panel {
  const nodes = PHASES.map((phase, i) =>
    svg(
      'g',
      { class: 'node', transform: at(i), 'data-phase': phase, style: `--phase: var(--${phase})` },
      svg('rect', { x: -36, y: -14, width: 72, height: 28, rx: 14 }),
      svg('text', { y: 5 }, phase),
    ),
  );
  const arrows = PHASES.map((_, i) =>
    svg('path', {
      class: 'arrow',
      d: 'M-4,-5L5,0L-4,5Z',
      transform: `${at(i + 0.5)} rotate(${(360 * (i + 0.5)) / PHASES.length})`,
    }),
  );
  const captions = [0, 1].map((row) =>
    svg('text', { class: row === 0 ? 'caption' : '', x: CENTRE_X, y: CENTRE_Y + 20 * row }),
  );
  const ring = svg('circle', { class: 'ring', cx: CENTRE_X, cy: CENTRE_Y, r: RADIUS });
  const attributes = { class: 'diagram', viewBox: '0 0 290 238', role: 'img' };
  const picture = svg('svg', attributes, ring, ...arrows, ...nodes, ...captions);
  const whose = html('span', { class: 'muted file' });
  const element = section('loop', ['The loop', whose], picture);
  return {
    element,
    show(step: Step): void {
      const lane = page.lanes[step.lane] as string;
      const phase = step.type === 'end' ? undefined : phaseOf(step, page);
      for (const node of nodes) {
        if (node.dataset.phase === phase) node.setAttribute('aria-current', 'step');
        else node.removeAttribute('aria-current');
      }
      const middle = [phase ? lane : 'ended', `iteration ${step.iteration}`];
      for (const [row, caption] of captions.entries()) caption.textContent = middle[row] ?? '';
      picture.setAttribute('aria-label', `The loop: ${middle.join(', ')}`);
      whose.textContent = page.threads.length > 1 ? `of ${threadOf(step, page)}` : '';
      element.title = phase ? (LESSONS[lane] ?? '') : '';
    },
  };
}
