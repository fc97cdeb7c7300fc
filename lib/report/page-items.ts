// Packs a timeline into the tuples that a page holds.
import { PHASES, type Position } from '../loop/phase';
import { callbackNumber, type TraceCallback, type TraceWait } from '../trace/events';
import {
  ASLEEP,
  LONGEST_TEXT,
  MAIN_SCRIPT,
  NOT_KEPT,
  type PageCallback,
  type PageItems,
  type PageMark,
  type PageOrigin,
  type PagePlace,
  type PageWait,
  QUEUES,
} from './page/data';
import type { Sources } from './page-sources';
import { plainText } from './style';
import type { Mark, Timeline, Track } from './timeline';

const rounded = (ns: number | null): number | null => (ns === null ? null : Math.round(ns));

function lanesOf(positions: Position[]): string[] {
  const used = new Set<string>(positions.map(({ phase }) => phase));
  const ifUsed = (...places: string[]): string[] => places.filter((place) => used.has(place));
  const phases = PHASES.flatMap((phase) => (phase === 'poll' ? [ASLEEP, phase] : [phase]));
  return [...ifUsed('main'), ...phases, ...ifUsed('outside', 'unknown')];
}

/** Numbers the distinct origins. A long run has few. */
class Origins {
  readonly list: PageOrigin[] = [];
  readonly #indices = new Map<string, number>();
  readonly #sources: Sources;

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  indexOf({ api, resource, site }: TraceCallback | TraceWait): number {
    const origin: PageOrigin = [api || resource, resource, this.#sources.indexOf(site)];
    const key = origin.join();
    if (!this.#indices.has(key)) this.#indices.set(key, this.list.push(origin) - 1);
    return this.#indices.get(key) as number;
  }
}

export function pageItems({ tracks, marks, endNs }: Timeline, sources: Sources): PageItems {
  const ofEveryTrack = <T>(list: (track: Track) => T[]): [T, number][] =>
    tracks.flatMap((track, i) => list(track).map((each): [T, number] => [each, i]));
  const spans = ofEveryTrack((track) => track.spans);
  const callbacks = ofEveryTrack((track) => track.callbacks);
  const waits = ofEveryTrack((track) => track.waits);
  const lanes = lanesOf([...marks, ...[...spans, ...callbacks, ...waits].map(([each]) => each)]);
  const place = (at: Position, timeNs: number, lengthNs: number, lane?: string): PagePlace => [
    lanes.indexOf(lane ?? at.phase),
    at.iteration,
    Math.round(timeNs),
    Math.round(lengthNs),
  ];
  const indices = new Map(callbacks.map(([{ id }], i) => [id, i]));
  const link = (id: number | null): number =>
    id === null ? MAIN_SCRIPT : (indices.get(id) ?? NOT_KEPT);
  const origins = new Origins(sources);

  const packMark = (mark: Mark): PageMark => [
    ...place(mark, mark.timeNs, mark.durationNs),
    mark.kind,
    plainText(mark.text, LONGEST_TEXT),
    mark.details,
    mark.track,
    sources.indexOf(mark.site),
    link(mark.callback),
  ];
  const packCallback = ([callback, thread]: [TraceCallback, number]): PageCallback => [
    ...place(callback, callback.timeNs, callback.durationNs),
    thread,
    origins.indexOf(callback),
    link(callback.scheduledBy),
    callbackNumber(callback.id),
    rounded(callback.lateNs),
    callback.nested ? 1 : 0,
    callback.finished ? 1 : 0,
  ];
  const packWait = ([wait, thread]: [TraceWait, number]): PageWait => [
    ...place(wait, wait.fromNs, 0),
    thread,
    origins.indexOf(wait),
    link(wait.scheduledBy),
    QUEUES.indexOf(wait.queue),
    rounded(wait.toNs),
    rounded(wait.dueNs),
  ];
  return {
    lanes,
    threads: tracks.map(({ name }) => name),
    endNs: Math.round(endNs),
    spans: spans.map(([span, thread]) => [
      ...place(span, span.timeNs, span.durationNs, span.asleep ? ASLEEP : undefined),
      thread,
    ]),
    marks: marks.map(packMark),
    callbacks: callbacks.map(packCallback),
    waits: waits.map(packWait),
    origins: origins.list,
    sites: sources.sites,
    files: sources.files,
  };
}
