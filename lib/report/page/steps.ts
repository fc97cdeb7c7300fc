// A recording as one list of steps, unpacked from the page's tuples.
import {
  ASLEEP,
  type PageFile,
  type PageOrigin,
  type PagePlace,
  QUEUES,
  type Queue,
  type TimelinePage,
} from './data';

export interface Site {
  file: PageFile;
  line: number;
}

export interface Origin {
  api: string;
  resource: string;
  site: Site | undefined;
}

interface Moment {
  /** Its place in the list of steps. */
  index: number;
  lane: number;
  iteration: number;
  timeNs: number;
  durationNs: number;
  thread: number;
}

export interface Span extends Moment {
  type: 'span';
}

export interface Callback extends Moment {
  type: 'callback';
  origin: Origin;
  scheduledBy: number;
  number: number;
  lateNs: number | null;
  nested: boolean;
  finished: boolean;
}

/** The moment at which something joined a queue. */
export interface Wait extends Moment {
  type: 'wait';
  origin: Origin;
  scheduledBy: number;
  queue: Queue;
  toNs: number | null;
  dueNs: number | null;
}

/** A printed line or a stall. */
export interface Mark extends Moment {
  type: 'mark';
  kind: string;
  text: string;
  details: string[];
  site: Site | undefined;
  callback: number;
}

export interface End extends Moment {
  type: 'end';
  site: Site | undefined;
}

export type Step = Span | Callback | Wait | Mark | End;

export interface Run {
  page: TimelinePage;
  /** In order of time. */
  steps: Step[];
  spans: Span[];
  callbacks: Callback[];
  waits: Wait[];
  marks: Mark[];
  /** The threads whose loops are in the page. Of the others it has only lines or stalls. */
  recorded: Set<number>;
}

/** Adds a tuple's place to the rest of a step. */
function at<Rest extends object>(
  tuple: [...PagePlace, ...unknown[]],
  rest: Rest,
): Rest & Omit<Moment, 'thread'> {
  const [lane, iteration, timeNs, durationNs] = tuple;
  return Object.assign(rest, { index: -1, lane, iteration, timeNs, durationNs });
}

export function unpack(page: TimelinePage): Run {
  const sites = page.sites.map(
    ([file, line]): Site => ({ file: page.files[file] as PageFile, line }),
  );
  const origins = page.origins.map(
    ([api, resource, site]: PageOrigin): Origin => ({ api, resource, site: sites[site] }),
  );
  const spans = page.spans.map((tuple): Span => at(tuple, { type: 'span', thread: tuple[4] }));
  const callbacks = page.callbacks.map((tuple): Callback => {
    const [, , , , thread, origin, scheduledBy, number, lateNs, nested, finished] = tuple;
    return at(tuple, {
      type: 'callback',
      thread,
      origin: origins[origin] as Origin,
      scheduledBy,
      number,
      lateNs,
      nested: nested === 1,
      finished: finished === 1,
    });
  });
  const waits = page.waits.map((tuple): Wait => {
    const [, , , , thread, origin, scheduledBy, queue, toNs, dueNs] = tuple;
    return at(tuple, {
      type: 'wait',
      thread,
      origin: origins[origin] as Origin,
      scheduledBy,
      queue: QUEUES[queue] as Queue,
      toNs,
      dueNs,
    });
  });
  const marks = page.marks.map((tuple): Mark => {
    const [, , , , kind, text, details, thread, site, callback] = tuple;
    return at(tuple, { type: 'mark', thread, kind, text, details, site: sites[site], callback });
  });
  // What Node queues for itself is listed in the queues, but has no line to stop at.
  const ownWaits = waits.filter(({ origin }) => origin.site);
  // The sort is stable, so at one instant a phase comes before its callback, and that before its line.
  const steps: Step[] = [...spans, ...callbacks, ...marks, ...ownWaits];
  steps.sort((a, b) => a.timeNs - b.timeNs);
  const last = steps.findLast((step) => step.thread === 0) ?? steps.at(-1);
  if (page.kind === 'trace' && last) {
    const timeNs = Math.max(page.endNs, steps.at(-1)?.timeNs ?? 0);
    const end = { type: 'end', thread: 0, site: sites[page.ending.site] } as const;
    steps.push(at([last.lane, last.iteration, timeNs, 0], end));
  }
  for (const [index, step] of steps.entries()) step.index = index;
  const recorded = new Set([...spans, ...callbacks, ...waits].map(({ thread }) => thread));
  return { page, steps, spans, callbacks, waits, marks, recorded };
}

/** The phase that a step is in. Sleep is part of poll. */
export function phaseOf({ lane }: Step, { lanes }: TimelinePage): string {
  return lanes[lane] === ASLEEP ? 'poll' : (lanes[lane] as string);
}

/** The line of source that a step is about. */
export function siteOf(step: Step): Site | undefined {
  return 'origin' in step ? step.origin.site : 'site' in step ? step.site : undefined;
}

/** The callback that is running at a step, if one is. */
export function runningAt(step: Step, { callbacks }: Run): Callback | undefined {
  if (step.type === 'callback') return step;
  if (step.type === 'mark') return callbacks[step.callback];
  const scheduler = step.type === 'wait' ? callbacks[step.scheduledBy] : undefined;
  // An interval joins its queue again long after the callback that made it has returned.
  return scheduler && step.timeNs <= scheduler.timeNs + scheduler.durationNs
    ? scheduler
    : undefined;
}

/** A part of the page that shows the state of the run at a step. */
export interface Panel {
  element: HTMLElement;
  /** `chosen` is false for a step that is only under the pointer. */
  show(step: Step, chosen: boolean): void;
}
