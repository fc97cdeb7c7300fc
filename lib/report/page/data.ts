// What html.ts puts into a page. It is all plain text and numbers; the page never treats it as markup.

import type { Share } from '../../common/share';

interface Page {
  title: string;
  subtitle: string;
  /** Shown at the top: what was left out or cut short, and whatever else must not be missed. */
  warnings: string[];
  /** Shown at the foot. */
  notes: string[];
}

// Tuples keep a page of 200,000 callbacks small. `lane`, `thread`, `origin`, `site`, `file` and
// `queue` are indices into their lists, and -1 is "not known". A `callback` or `scheduledBy` is an
// index into the callbacks, or MAIN_SCRIPT or NOT_KEPT.
export type PagePlace = [lane: number, iteration: number, timeNs: number, durationNs: number];
export type PageSpan = [...PagePlace, thread: number];
export type PageMark = [
  ...PagePlace,
  kind: string,
  text: string,
  details: string[],
  thread: number,
  site: number,
  callback: number,
];
export type PageCallback = [
  ...PageSpan,
  origin: number,
  scheduledBy: number,
  number: number,
  lateNs: number | null,
  nested: 0 | 1,
  finished: 0 | 1,
];
/** Its place is where it joined its queue. */
export type PageWait = [
  ...PageSpan,
  origin: number,
  scheduledBy: number,
  queue: number,
  toNs: number | null,
  dueNs: number | null,
];
export type PageOrigin = [api: string, resource: string, site: number];
export type PageSite = [file: number, line: number];

export interface PageFile {
  name: string;
  lines: string[];
  /** Why the page does not hold it, if it does not. */
  absent?: string;
}

export interface PageItems {
  lanes: string[];
  /** Their names. The first is the main thread. */
  threads: string[];
  endNs: number;
  spans: PageSpan[];
  marks: PageMark[];
  callbacks: PageCallback[];
  waits: PageWait[];
  origins: PageOrigin[];
  sites: PageSite[];
  files: PageFile[];
}

export interface PageEnding {
  text: string;
  tone: 'clean' | 'stopped' | 'failed';
  site: number;
}

export interface TimelinePage extends Page, PageItems {
  kind: 'trace' | 'profile';
  ending: PageEnding;
  /** Whether more joined the queues than `waits` has. */
  waitsCutShort: boolean;
  /** The first row of each is its heading. */
  tables: string[][][];
}

export interface PageOutcome {
  share: Share;
  figures: string;
  /** Under `--explore`, whether it is the usual outcome, in words. */
  label?: string | undefined;
  /** If it failed: how it ended and with what error, and the start of its stderr. */
  failure?: { summary: string; stderr: string[] } | undefined;
  lines: string[];
  /** The index in `lines` of the first that differs, or -1. */
  differs: number;
  remarks: string[];
  replay?: { label: string; command: string } | undefined;
}

export interface RacePage extends Page {
  kind: 'race';
  runs: { title: string; outcomes: PageOutcome[]; notes: string[] }[];
}

export interface SweepPage extends Page {
  kind: 'sweep';
  points: { gapUs: number; share: Share; label: string }[];
  /** The corners of the predicted line. */
  prediction: [gapUs: number, share: number][];
  table: string[][];
}

export type PageData = TimelinePage | RacePage | SweepPage;

/** The lane of sleep. The others are named as `where()` names them. */
export const ASLEEP = 'asleep';

/** In place of a callback's index: no callback, as in the main script, and one that did not fit. */
export const [MAIN_SCRIPT, NOT_KEPT] = [-1, -2];

export const QUEUES = ['ticks', 'timers', 'io', 'pool', 'immediates'] as const;
export type Queue = (typeof QUEUES)[number];

/** A line of output or source is cut after this many characters. */
export const LONGEST_TEXT = 2000;
