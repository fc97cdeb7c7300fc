import { PHASES, type Position, unpack } from '../loop/phase';
import type { RawSample, RawSpan } from './cells';
import {
  framesOf,
  SampledProfile,
  type StackFrame,
  type Stacks,
  shareInTicks,
  shareLoading,
} from './frames';
import type { Chunk } from './messages';
import type { SourceMaps } from './source-maps';

export type StallCause = 'one callback' | 'many callbacks' | 'ticks' | 'promise jobs' | 'unknown';

/** A visit to one phase whose work took too long. Sleep is never part of it. */
export interface Stall extends Position {
  /** When it began, from the origin of the program's `performance.now()`. */
  timeNs: number;
  durationNs: number;
  cause: StallCause;
  /** The longest that one callback or tick was seen to run. Promise jobs cannot be told apart. */
  longestCallbackNs: number;
  /** Whether it was still going on when the program was stopped. */
  stuck: boolean;
  frames: StackFrame[];
}

const PENDING = PHASES.indexOf('pending');
const MICROTASK = -1;

function within(samples: RawSample[], [, fromNs, lengthNs]: RawSpan): RawSample[] {
  return samples.filter(
    ([from, to]) => (from + to) / 2 > fromNs && (from + to) / 2 < fromNs + lengthNs,
  );
}

/** Pending has no entry on Node's loop, so it is the end of the span before it. Samples say where. */
export function splitPending(span: RawSpan, samples: RawSample[]): RawSpan[] {
  const [position, fromNs, lengthNs] = span;
  const first = within(samples, span).find((sample) => (sample[2] & 15) === PENDING);
  if (first === undefined) return [span];
  const beforeNs = Math.max(0, first[0] - fromNs);
  return [
    [position, fromNs, beforeNs],
    [first[2], fromNs + beforeNs, lengthNs - beforeNs],
  ];
}

function explain(samples: RawSample[], stacks: Stacks): Pick<Stall, 'cause' | 'longestCallbackNs'> {
  let [sampledNs, microtasksNs, longestCallbackNs] = [0, 0, 0];
  for (const [from, to, , job] of samples) {
    sampledNs += to - from;
    if (job === MICROTASK) microtasksNs += to - from;
    else longestCallbackNs = Math.max(longestCallbackNs, to - from);
  }
  const causes: [boolean, StallCause][] = [
    [sampledNs === 0, 'unknown'],
    [microtasksNs > sampledNs / 2, 'promise jobs'],
    [longestCallbackNs > (sampledNs - microtasksNs) / 2, 'one callback'],
    [shareInTicks(stacks) > 0.5, 'ticks'],
  ];
  return { cause: causes.find(([applies]) => applies)?.[1] ?? 'many callbacks', longestCallbackNs };
}

export interface StallSearch {
  stallNs: number;
  originNs: number;
  maps: SourceMaps;
}

/** Only this many are described and kept, longest first. */
export const MAX_STALLS = 100;

/** `spans` are the chunk's, with pending split off. Returns the worst stalls, and how many there were. */
export function findStalls(
  chunk: Chunk,
  spans: RawSpan[],
  { stallNs, originNs, maps }: StallSearch,
): [Stall[], number] {
  const profile = chunk.profile && new SampledProfile(chunk.profile);
  const stacksOf = ([, fromNs, lengthNs]: RawSpan): Stacks =>
    profile?.between(fromNs, fromNs + lengthNs) ?? [];
  const isStuck = ([, fromNs, lengthNs]: RawSpan): boolean =>
    fromNs + lengthNs >= (chunk.stoppedNs ?? Infinity);
  const isStall = (span: RawSpan): boolean => {
    const [position, fromNs, lengthNs] = span;
    // The agent sends each chunk from prepare, and that time is not the program's.
    if (lengthNs < stallNs || fromNs === chunk.sentFromNs) return false;
    // Loading modules before the loop starts holds nothing up.
    if (unpack(position).phase !== 'main' || isStuck(span)) return true;
    return lengthNs * (1 - shareLoading(stacksOf(span))) >= stallNs;
  };
  const all = spans.filter(isStall).sort((a, b) => b[2] - a[2]);
  const worst = all.filter((span, rank) => rank < MAX_STALLS || isStuck(span));
  const stalls = worst.map((span): Stall => {
    const [position, fromNs, durationNs] = span;
    const stacks = stacksOf(span);
    return {
      ...unpack(position),
      timeNs: fromNs - originNs,
      durationNs,
      ...explain(within(chunk.samples, span), stacks),
      stuck: isStuck(span),
      frames: framesOf(stacks, maps),
    };
  });
  return [stalls, all.length];
}
