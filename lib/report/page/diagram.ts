import { PHASES } from '../../loop/phase';
import { svg } from './dom';

const [CENTRE_X, CENTRE_Y, RADIUS] = [170, 135, 105];

/** The loop as a ring. `light` marks one phase, or writes any other place in the middle. */
export function loopDiagram(): {
  element: SVGElement;
  light(place: string, middle: string[]): void;
} {
  const at = (index: number): string => {
    const angle = (2 * Math.PI * index) / PHASES.length;
    return `translate(${CENTRE_X + RADIUS * Math.sin(angle)} ${CENTRE_Y - RADIUS * Math.cos(angle)})`;
  };
  const nodes = PHASES.map((phase, i) =>
    svg(
      'g',
      { class: 'node', transform: at(i), 'data-phase': phase },
      svg('rect', { x: -38, y: -15, width: 76, height: 30, rx: 15 }),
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
  const captions = [0, 1].map((row) => svg('text', { x: CENTRE_X, y: CENTRE_Y - 4 + 20 * row }));
  const ring = svg('circle', { class: 'ring', cx: CENTRE_X, cy: CENTRE_Y, r: RADIUS });
  const element = svg(
    'svg',
    { class: 'diagram', viewBox: '0 0 340 260', role: 'img' },
    ring,
    ...arrows,
    ...nodes,
    ...captions,
  );
  return {
    element,
    light(place: string, middle: string[]): void {
      for (const node of nodes) {
        if (node.dataset.phase === place) node.setAttribute('aria-current', 'step');
        else node.removeAttribute('aria-current');
      }
      for (const [row, caption] of captions.entries()) caption.textContent = middle[row] ?? '';
      element.setAttribute('aria-label', `The loop: ${place}, ${middle.join(', ')}`);
    },
  };
}
