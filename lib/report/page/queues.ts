import { withCommas } from '../../common/count';
import { QUEUES, type Queue } from './data';
import { html, paragraphs, section } from './dom';
import type { Panel, Run, Step, Wait } from './steps';
import { deadline, instant, originName, QUEUE_WORDS, threadOf } from './words';

/** How many of a queue's items are listed. */
const SHOWN = 4;

function isWaiting({ thread, timeNs, toNs }: Wait, step: Step): boolean {
  return thread === step.thread && timeNs <= step.timeNs && (toNs === null || step.timeNs < toNs);
}

function itemView(wait: Wait, step: Step): HTMLElement {
  const title = wait.dueNs === null ? wait.origin.resource : `Due at ${instant(wait.dueNs)}`;
  return html(
    'li',
    { class: wait === step ? 'new' : '', title },
    html('span', {}, originName(wait.origin)),
    html('span', { class: 'muted' }, deadline(wait, step.timeNs)),
  );
}

function queueView(queue: Queue, waiting: Wait[], step: Step): HTMLElement {
  const { name, runs } = QUEUE_WORDS[queue];
  const listed = waiting.filter((wait, i) => i < SHOWN || wait === step);
  const more = waiting.length - listed.length;
  return html(
    'div',
    { class: `queue${waiting.length > 0 ? '' : ' empty'}`, 'data-queue': queue },
    html(
      'p',
      {},
      html('strong', {}, name),
      html('span', { class: 'count' }, withCommas(waiting.length)),
      html('span', { class: 'muted' }, `run ${runs}`),
    ),
    html(
      'ol',
      {},
      ...listed.map((wait) => itemView(wait, step)),
      ...(more > 0 ? [html('li', { class: 'more' }, `and ${withCommas(more)} more`)] : []),
    ),
  );
}

/** What the current step's thread has waiting: timers by deadline, and the rest oldest first. */
export function queuesPanel({ page, waits, recorded }: Run): Panel {
  const sorted = waits.toSorted((a, b) => (a.dueNs ?? a.timeNs) - (b.dueNs ?? b.timeNs));
  const queues = QUEUES.map((queue) => ({
    queue,
    all: sorted.filter((wait) => wait.queue === queue),
  }));
  const lastNs = waits.reduce((last, { timeNs }) => Math.max(last, timeNs), 0);
  const whose = html('span', { class: 'muted file' });
  const body = html('div', { class: 'queues' });
  return {
    element: section('waiting', ['Waiting', whose], body),
    show(step: Step): void {
      whose.textContent = page.threads.length > 1 ? `in ${threadOf(step, page)}` : '';
      if (!recorded.has(step.thread)) {
        body.replaceChildren(html('p', {}, 'The queues of whatever wrote this were not recorded.'));
        return;
      }
      const partial = page.waitsCutShort && step.timeNs > lastNs;
      const views = queues.map(({ queue, all }) =>
        queueView(
          queue,
          all.filter((wait) => isWaiting(wait, step)),
          step,
        ),
      );
      const doubt = 'What joined the queues by now did not all fit in this page.';
      body.replaceChildren(...paragraphs(partial ? [doubt] : [], 'warning'), ...views);
    },
  };
}
