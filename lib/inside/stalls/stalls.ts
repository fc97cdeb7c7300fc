import type { ThreadId } from '../../common/thread';
import { type Position, unpack } from '../../loop/phase';
import type { SourceMaps } from '../source-maps';
import type { Chunk, JobRun, RawSpan, Stretch } from './chunk';
import { framesOf, type StackFrame } from './frames';
import { Samples, type Stacks, shareInTicks, shareLoading } from './samples';

export type StallCause = 'one callback' | 'many callbacks' | 'ticks' | 'promise jobs' | 'unknown';

/** A visit to one phase whose work took too long. Sleep is never part of it. */
export interface Stall extends Position, ThreadId {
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

/** The parts of `jobs` that fall within a stretch. */
function within(jobs: JobRun[], { fromNs, lengthNs }: Stretch): JobRun[] {
  return jobs
    .map((job) => ({
      ...job,
      fromNs: Math.max(job.fromNs, fromNs),
      toNs: Math.min(job.toNs, fromNs + lengthNs),
    }))
    .filter((job) => job.toNs > job.fromNs);
}

/**
 * The chunk's spans, cut where the loop went to another place with no entry to show it: into pending,
 * or back from a run that another addon had nested. The interrupts say when that was.
 */
export function splitSpans({ spans, jobs }: Chunk): RawSpan[] {
  let next = 0;
  return spans.flatMap((span) => {
    // Both lists are in order of time. A job's end was seen, whereas its start is worked out.
    const toNs = span.fromNs + span.lengthNs;
    let first: JobRun | undefined;
    for (let job = jobs[next]; job && job.toNs <= toNs; job = jobs[++next]) {
      const { phase } = unpack(job.position);
      const moved = phase !== 'unknown' && phase !== unpack(span.position).phase;
      if (moved && job.toNs > span.fromNs && !span.asleep) first ??= job;
    }
    if (first === undefined) return [span];
    const beforeNs = Math.max(0, first.fromNs - span.fromNs);
    const { position } = first;
    return [
      { ...span, lengthNs: beforeNs },
      { ...span, position, fromNs: span.fromNs + beforeNs, lengthNs: span.lengthNs - beforeNs },
    ];
  });
}

function explain(jobs: JobRun[], stacks: Stacks): Pick<Stall, 'cause' | 'longestCallbackNs'> {
  let [sampledNs, promisesNs, longestCallbackNs] = [0, 0, 0];
  for (const { fromNs, toNs, promiseJob } of jobs) {
    sampledNs += toNs - fromNs;
    if (promiseJob) promisesNs += toNs - fromNs;
    else longestCallbackNs = Math.max(longestCallbackNs, toNs - fromNs);
  }
  const causes: [boolean, StallCause][] = [
    [sampledNs === 0, 'unknown'],
    [promisesNs > sampledNs / 2, 'promise jobs'],
    [longestCallbackNs > (sampledNs - promisesNs) / 2, 'one callback'],
    [shareInTicks(stacks) > 0.5, 'ticks'],
  ];
  return { cause: causes.find(([applies]) => applies)?.[1] ?? 'many callbacks', longestCallbackNs };
}

export interface StallSearch {
  stallNs: number;
  thread: ThreadId;
  /** What the thread's times lack of the clock that the stalls' are to be on. */
  offsetNs: number;
  /** When the thread's profile began, on its own clock. */
  startedNs: number;
  maps: SourceMaps;
}

/** `spans` are the chunk's, as `splitSpans` gives them. */
export function findStalls(chunk: Chunk, spans: RawSpan[], search: StallSearch): Stall[] {
  const { stallNs, thread, offsetNs, startedNs, maps } = search;
  const { pid, threadId } = thread;
  const samples = new Samples(chunk.stacks);
  const isLong = ({ lengthNs }: Stretch): boolean => lengthNs >= stallNs;
  const cutShort = chunk.end !== undefined && chunk.end !== 'exit';

  return spans
    .filter((span) => !span.asleep && isLong(span))
    .flatMap((span) => (threadId === 0 ? [span] : samples.betweenWaits(span).filter(isLong)))
    .flatMap((span): Stall[] => {
      const { position, fromNs, lengthNs } = span;
      const stacks = samples.within(span);
      const stuck = cutShort && fromNs + lengthNs >= chunk.atNs;
      // A worker's script is run from its loop's first poll, and is start-up all the same.
      const starting = unpack(position).phase === 'main' || fromNs <= startedNs;
      // Loading modules at start-up holds nothing up.
      if (starting && !stuck && lengthNs * (1 - shareLoading(stacks)) < stallNs) return [];
      // The interrupts that a blocked thread missed cannot say what it was running.
      const jobs = chunk.end === 'blocked' && stuck ? [] : within(chunk.jobs, span);
      return [
        {
          ...unpack(position),
          timeNs: fromNs + offsetNs,
          durationNs: lengthNs,
          ...explain(jobs, stacks),
          stuck,
          frames: framesOf(stacks, maps),
          pid,
          threadId,
        },
      ];
    });
}
