import type { ThreadId } from '../../common/thread';
import type { Finding, Work } from '../../loop/findings';
import { type Position, unpack } from '../../loop/phase';
import type { SourceMaps } from '../source-maps';
import { type Blame, blame } from './frames';
import { undoInlining } from './inlining';
import { isInside, isPrograms, type Stacks, shareCollecting, shareOf, stacksOf } from './stacks';
import { loadingNs } from './startup';

export type StallCause =
  | 'one callback'
  | 'many callbacks'
  | 'ticks'
  | 'one promise job'
  | 'promise jobs'
  | 'garbage collection'
  | 'unknown';

/** A visit to one phase whose work took too long. Sleep is never part of it. */
export interface Stall extends Position, ThreadId, Blame {
  /** When it began, from the origin of the program's `performance.now()`. */
  timeNs: number;
  durationNs: number;
  cause: StallCause;
  /** The share of it in which the garbage collector was running, from 0 to 1. */
  gcShare: number;
  /** The longest that one callback or tick was seen to run. */
  longestCallbackNs: number;
  /** Whether it was still going on when the program was stopped. */
  stuck: boolean;
}

function causeOf({ notes, lengthNs }: Work, stacks: Stacks, gcShare: number): StallCause {
  if (gcShare > 0.5) return 'garbage collection';
  if (!notes || notes.jobs.readings < 2) return 'unknown';
  const { jobs } = notes;
  const promisesNs = (lengthNs * jobs.inPromiseJobs) / jobs.readings;
  if (promisesNs > lengthNs / 2) {
    if (jobs.countsPromiseJobs && jobs.longestPromiseJobNs > promisesNs / 2)
      return 'one promise job';
    // Otherwise each of many callbacks was followed by a few jobs, as async handlers are.
    return jobs.longestDrainNs > promisesNs / 2 ? 'promise jobs' : 'many callbacks';
  }
  if (jobs.longestCallbackNs > (lengthNs - promisesNs) / 2) return 'one callback';
  const inTicks = shareOf(stacks, (stack) => isInside(stack, 'processTicksAndRejections'));
  return inTicks > 0.5 ? 'ticks' : 'many callbacks';
}

/** Whether a finding is long enough to be a stall, once start-up is left out. */
export function isStall(finding: Finding, thresholdNs: number, script: string): finding is Work {
  return finding.kind === 'work' && finding.lengthNs - loadingNs(finding, script) >= thresholdNs;
}

/** The scripts of the program's that a finding may name. */
export function urlsIn({ nodes }: Finding): string[] {
  return [...new Set(nodes.filter(isPrograms).map(({ url }) => url))];
}

/** `offsetNs` is what the work's times lack of the clock that the stall's is to be on. */
export function toStall(work: Work, thread: ThreadId, offsetNs: number, maps: SourceMaps): Stall {
  const { position, fromNs, lengthNs, stuck, notes } = work;
  const tree = undoInlining(work);
  const stacks = stacksOf(tree);
  const gcShare = shareCollecting(work);
  return {
    ...unpack(position),
    timeNs: fromNs + offsetNs,
    durationNs: lengthNs,
    cause: causeOf(work, stacks, gcShare),
    gcShare,
    longestCallbackNs: notes?.jobs.longestCallbackNs ?? 0,
    stuck,
    ...blame(stacks, tree.nodes, maps, notes),
    pid: thread.pid,
    threadId: thread.threadId,
  };
}
