import { serveJob } from '../child/serve';
import { RUN_MODES } from '../loop/loop';
import { PHASES } from '../loop/phase';
import type { BenchMessage, PhaseLatency } from './bench';
import { type HostPhase, measureHost } from './host';
import { measureNoise, measureProbe } from './instrument';
import { measurePrivate } from './private';
import { measureScheduling, SCHEDULING_KINDS } from './scheduling';

export interface BenchInput {
  handles: readonly number[];
  /** For each of the phases' figures. */
  budgetMs: number;
}

type Step = () => Promise<BenchMessage['found']> | BenchMessage['found'];

function phaseSteps({ handles, budgetMs }: BenchInput): Step[] {
  const steps: Step[] = [];
  for (const phase of PHASES) {
    for (const count of handles) {
      const add = (
        loop: PhaseLatency['loop'],
        mode: PhaseLatency['mode'],
        measure: () => unknown,
      ): unknown =>
        steps.push(async () => ({
          phase: {
            loop,
            mode,
            phase,
            handles: count,
            latency: (await measure()) as PhaseLatency['latency'],
          },
        }));
      // An empty pending or idle phase has no entry to time.
      if (count > 0 || (phase !== 'pending' && phase !== 'idle')) {
        for (const mode of RUN_MODES)
          add('private', mode, () => measurePrivate(mode, phase, count, budgetMs));
      }
      // JavaScript cannot fill Node's idle, prepare or pending, and an immediate drives its passes.
      const possible = {
        pending: false,
        idle: count === 1,
        prepare: count === 0,
        check: count > 0,
      };
      if (possible[phase as keyof typeof possible] ?? true) {
        add('host', 'default', () => measureHost(phase as HostPhase, count, budgetMs));
      }
    }
  }
  return steps;
}

serveJob<BenchInput, BenchMessage>(async (input, send) => {
  const noise: Step = () => ({ noise: measureNoise(6 * input.budgetMs) });
  const steps: Step[] = [
    noise,
    async () => ({ probe: await measureProbe() }),
    ...SCHEDULING_KINDS.map((kind) => async () => ({
      scheduling: { [kind]: await measureScheduling(kind, 8 * input.budgetMs) },
    })),
    noise,
    ...phaseSteps(input),
    noise,
  ];
  for (const [i, step] of steps.entries())
    send({ found: await step(), done: i + 1, total: steps.length });
});
