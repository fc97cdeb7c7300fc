import { checkWorkOptions, runJob, type WorkOptions } from '../child/job';
import { findRuntime, header, type ResultHeader } from '../child/runtime';
import { checkIntegers } from '../common/validate';
import type { Latency } from '../loop/histogram';
import type { RunMode } from '../loop/loop';
import type { Phase } from '../loop/phase';
import type { BenchInput } from './job';
import type { SchedulingKind } from './scheduling';

export interface BenchOptions extends WorkOptions {
  /** How many handles to put in each phase. 0, and 1 to 10,000 in powers of ten, by default. */
  handles?: readonly number[] | undefined;
  node?: string | undefined;
}

export interface PhaseLatency {
  loop: 'private' | 'host';
  mode: RunMode;
  phase: Phase;
  handles: number;
  latency: Latency;
}

export interface BenchResult extends ResultHeader {
  interrupted: boolean;
  phases: PhaseLatency[];
  /** From scheduling to callback; for a timer, its lateness. */
  scheduling: Partial<Record<SchedulingKind, Latency>>;
  /** What the monitor that took these figures adds to each iteration. */
  probe: { privateNs: number; hostNs: number } | null;
  /** The largest share of a spin that the system took away. */
  noise: number;
  noisy: boolean;
}

export interface BenchMessage {
  found:
    | { phase: PhaseLatency }
    | { noise: number }
    | Pick<BenchResult, 'probe'>
    | Pick<BenchResult, 'scheduling'>;
  done: number;
  total: number;
}

const NOISY = 0.05;

/** Measures what each phase, and each way of scheduling, costs on this machine. */
export async function bench(options: BenchOptions = {}): Promise<BenchResult> {
  checkWorkOptions(options);
  const { handles = [0, 1, 10, 100, 1000, 10_000], signal } = options;
  checkIntegers('handles', handles, 100_000);
  const runtime = await findRuntime(options.node);
  const result: BenchResult = {
    ...header(runtime),
    interrupted: false,
    phases: [],
    scheduling: {},
    probe: null,
    noise: 0,
    noisy: false,
  };
  const input: BenchInput = { handles, budgetMs: 25 };
  await runJob<BenchMessage>(runtime, 'bench', input, signal, ({ found, done, total }) => {
    if ('phase' in found) result.phases.push(found.phase);
    else if ('noise' in found) result.noise = Math.max(result.noise, found.noise);
    else if ('probe' in found) result.probe = found.probe;
    else Object.assign(result.scheduling, found.scheduling);
    options.onProgress?.(done, total);
  });
  return { ...result, interrupted: signal?.aborted ?? false, noisy: result.noise > NOISY };
}
