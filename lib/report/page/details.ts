import { duration } from '../units';
import { MAIN_SCRIPT } from './data';
import { type Child, html, link } from './dom';
import { type Callback, type Panel, type Run, runningAt, type Step, type Wait } from './steps';
import { deadline, LESSONS, originName, placeOf, QUEUE_WORDS, siteName, threadOf } from './words';

type Go = (step: Step | undefined) => void;

/** The callback that scheduled the one running at a step, or else the start of the main script. */
export function schedulerOf(step: Step, run: Run): Step | undefined {
  const from = step.type === 'wait' ? step : runningAt(step, run);
  if (from?.scheduledBy !== MAIN_SCRIPT) return from && run.callbacks[from.scheduledBy];
  return run.spans.find(({ thread }) => thread === step.thread);
}

function callbackName({ number, origin }: Callback): string {
  return `callback ${number} (${originName(origin)})`;
}

function scheduling(
  step: Callback | Wait,
  run: Run,
  go: Go,
  opening: string = 'Scheduled',
): Child[] {
  const scheduler = schedulerOf(step, run);
  if (!scheduler) return ['What scheduled it did not fit in this page.'];
  const name = scheduler.type === 'callback' ? callbackName(scheduler) : 'the main script';
  return [`${opening} by `, link(name, () => go(scheduler)), '.'];
}

/** Where a wait led: to a callback, which begins as the wait ends, or to nothing. */
function fate(wait: Wait, run: Run, go: Go): Child[] {
  if (wait.toNs === null) return ['It was not seen to leave its queue.'];
  const waited = duration(wait.toNs - wait.timeNs);
  const ran = run.callbacks.find(
    (each) => each.timeNs === wait.toNs && each.thread === wait.thread,
  );
  if (!ran) return [`It leaves its queue ${waited} later.`];
  return ['It runs as ', link(`callback ${ran.number}`, () => go(ran)), `, ${waited} later.`];
}

/** The paragraphs that follow a step's place. */
function story(step: Step, run: Run, go: Go): Child[][] {
  const { page } = run;
  switch (step.type) {
    case 'span':
      return [[LESSONS[page.lanes[step.lane] as string] ?? '']];
    case 'end':
      return [[page.ending.text]];
    case 'wait': {
      const due = deadline(step, step.timeNs);
      const does = `${originName(step.origin)} ${QUEUE_WORDS[step.queue].joins}${due && `, ${due}`}.`;
      return [[does], [...scheduling(step, run, go), ' ', ...fate(step, run, go)]];
    }
    case 'callback': {
      const { number, origin, lateNs, nested } = step;
      const late = lateNs !== null && lateNs > 0 ? `, ${duration(lateNs)} after its deadline` : '';
      const inside = nested ? ', in a nested run of the loop' : '';
      const runs = `Callback ${number} runs, for ${originName(origin)} (${origin.resource})${late}${inside}.`;
      return [
        [runs, step.finished ? '' : ' It was not seen to return.'],
        scheduling(step, run, go),
      ];
    }
    case 'mark': {
      const running = runningAt(step, run);
      const printed = [
        ...(step.site ? [` at ${siteName(step.site)}`] : []),
        ...(running ? [' by ', link(callbackName(running), () => go(running))] : []),
      ];
      const scheduled = running ? scheduling(running, run, go, 'That was scheduled') : [];
      return [
        [html('span', { class: 'code' }, `${step.kind}: ${step.text}`)],
        ...step.details.map((line) => [html('span', { class: 'code' }, line)]),
        ...(printed.length > 0 ? [['Printed', ...printed, '. ', ...scheduled]] : []),
      ];
    }
  }
}

/** Says in words what happens at a step, with links to its causes. */
export function detailsPanel(run: Run, go: Go): Panel {
  const { page } = run;
  const element = html('div', { class: 'details', role: 'status' });
  return {
    element,
    show(step: Step): void {
      const thread = page.threads.length > 1 ? `, in ${threadOf(step, page)}` : '';
      element.style.setProperty('--phase', `var(--${page.lanes[step.lane]}, var(--muted))`);
      element.replaceChildren(
        html('p', { class: 'place' }, placeOf(step, page) + thread),
        ...story(step, run, go).map((parts) => html('p', {}, ...parts)),
      );
    },
  };
}
