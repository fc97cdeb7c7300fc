// What html.ts puts into a page. It is all plain text and numbers; the page never treats it as markup.

import type { Share } from '../../common/share';

interface Page {
  title: string;
  subtitle: string;
  notes: string[];
}

/** `lane` is an index into the lanes. Tuples keep a page of 100,000 small. */
export type PageSpan = [lane: number, iteration: number, timeNs: number, durationNs: number];
export type PageMark = [...PageSpan, kind: string, text: string, details: string[]];

export interface TimelinePage extends Page {
  kind: 'trace' | 'profile';
  lanes: string[];
  spans: PageSpan[];
  marks: PageMark[];
  /** Its first row is the heading. */
  table: string[][];
}

export interface PageOutcome {
  share: Share;
  figures: string;
  lines: string[];
  /** The index in `lines` of the first that differs, or -1. */
  differs: number;
  remarks: string[];
}

export interface RacePage extends Page {
  kind: 'race';
  runs: { title: string; outcomes: PageOutcome[]; notes: string[] }[];
}

export interface SweepPage extends Page {
  kind: 'sweep';
  points: { gapUs: number; share: Share; predicted: number; label: string }[];
  table: string[][];
}

export type PageData = TimelinePage | RacePage | SweepPage;

/** The lane of sleep. The others are named as `where()` names them. */
export const ASLEEP = 'asleep';
