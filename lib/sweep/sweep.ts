import { checkWorkOptions, runJob, type WorkOptions } from '../child/job';
import { findRuntime, header, type ResultHeader } from '../child/runtime';
import { type Share, share } from '../common/share';
import { checkInteger, checkIntegers } from '../common/validate';
import type { SweepBatch, SweepInput } from './job';

export interface SweepOptions extends WorkOptions {
  /** For each gap. 300 by default. */
  trials?: number | undefined;
  /** Times between scheduling the two and starting the loop. 0 to 1,000 in steps of 100 by default. */
  gapsUs?: readonly number[] | undefined;
  node?: string | undefined;
}

export interface SweepPoint {
  gapUs: number;
  trials: number;
  timerFirst: number;
  share: Share;
}

export interface SweepResult extends ResultHeader {
  interrupted: boolean;
  points: SweepPoint[];
}

const DEFAULT_GAPS = Array.from({ length: 11 }, (_, i) => 100 * i);

/** Races a timer against an immediate on a private loop, for each gap before the loop starts. */
export async function sweep(options: SweepOptions = {}): Promise<SweepResult> {
  checkWorkOptions(options);
  const { trials = 300, gapsUs = DEFAULT_GAPS, signal } = options;
  checkInteger('trials', trials, 1, 10_000_000);
  checkIntegers('gapsUs', gapsUs, 1_000_000);
  const runtime = await findRuntime(options.node);

  const counts = gapsUs.map((gapUs: number) => ({ gapUs, trials: 0, timerFirst: 0 }));
  let done = 0;
  await runJob<SweepBatch>(
    runtime,
    'sweep',
    { gapsUs, trials } satisfies SweepInput,
    signal,
    (batch) => {
      const count = counts[batch.point] as (typeof counts)[0];
      count.trials += batch.trials;
      count.timerFirst += batch.timerFirst;
      done += batch.trials;
      options.onProgress?.(done, trials * counts.length);
    },
  );
  const points = counts.map((count) => ({
    ...count,
    share: share(count.timerFirst, count.trials),
  }));
  return { ...header(runtime), interrupted: signal?.aborted ?? false, points };
}
