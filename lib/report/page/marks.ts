import { withCommas } from '../../common/count';
import { counted, duration } from '../units';
import { button, html, section } from './dom';
import { Rows } from './rows';
import { countWhile } from './search';
import type { Mark, Panel, Run, Step } from './steps';
import { threadOf } from './words';

/** The lines or stalls, with a search. Those that are still to come are dimmed. */
export function marksPanel({ page, marks }: Run, go: (step: Step | undefined) => void): Panel {
  const [title, noun] = page.kind === 'trace' ? ['Output', 'line'] : ['Stalls', 'stall'];
  const none = page.kind === 'trace' ? 'The program printed nothing.' : 'No stall was seen.';
  let listed = marks;
  let current = -1;
  let clicked: Mark | undefined;

  const rows = new Rows<Mark>('marks', title, (mark) => {
    const lane = page.lanes[mark.lane];
    const place = `${mark.durationNs > 0 ? duration(mark.durationNs) : mark.iteration} ${lane}`;
    const label = html('span', { class: 'where', style: `--phase: var(--${lane})` }, place);
    const text = html('span', mark.kind.startsWith('stderr') ? { class: 'stderr' } : {}, mark.text);
    const choose = (): void => {
      clicked = mark;
      go(mark);
    };
    return html(
      'li',
      { title: `${mark.text}\n${threadOf(mark, page)}` },
      button([label, text], choose),
    );
  });
  const count = html('span', { class: 'muted', 'aria-live': 'polite' });
  const search = html('input', {
    type: 'search',
    placeholder: 'Search',
    'aria-label': `Search the ${noun}s`,
  });
  const filter = (): void => {
    const wanted = search.value.toLowerCase();
    listed = wanted ? marks.filter(({ text }) => text.toLowerCase().includes(wanted)) : marks;
    count.textContent = `${wanted && `${withCommas(listed.length)} of `}${counted(marks.length, noun)}`;
    rows.fill(listed, wanted ? `No ${noun} matches.` : none);
    reveal();
  };
  const past = (list: Mark[], index: number): number =>
    countWhile(list, (mark) => mark.index <= index);
  const reveal = (): void => rows.reveal(Math.max(0, past(listed, current) - 1));
  search.addEventListener('input', filter);
  search.addEventListener('keydown', ({ key }) => {
    if (key === 'Enter') go(listed[past(listed, current)] ?? listed[0]);
    if (key === 'Escape') search.blur();
  });
  filter();

  return {
    element: section('output', [title, count, search], rows.element),
    show(step: Step, chosen: boolean): void {
      const latest = marks[past(marks, step.index) - 1];
      const dims = page.kind === 'trace';
      rows.classify((mark) =>
        mark === latest ? 'latest' : dims && mark.index > step.index ? 'later' : '',
      );
      if (!chosen) return;
      current = step.index;
      // Scrolling after a click would put another row under the second click of a pair.
      if (step !== clicked) reveal();
      clicked = undefined;
    },
  };
}
