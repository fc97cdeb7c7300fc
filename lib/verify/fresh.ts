// Claims about the top of a script, which need fresh, uninstrumented processes.
import { experimentFailed } from '../child/job';
import { ownProgram } from '../child/program';
import type { Runtime } from '../child/runtime';
import { repeat, runTrial } from '../child/trial';
import { type ClaimId, type Judgement, listCounts, verdictOf } from './claim';

/** Runs a program `count` times, and counts its outputs. */
type Run = (count: number, program: string, ...args: string[]) => Promise<Map<string, number>>;

export function runner(runtime: Runtime, signal: AbortSignal | undefined): Run {
  return async (count, program, ...args) => {
    const counts = new Map<string, number>();
    await repeat(count, 1, signal, async () => {
      const trial = await runTrial({
        runtime,
        program: ownProgram(`verify/programs/${program}`, args),
        // A preload would print among the program's own output, and shift the odds.
        env: { NODE_OPTIONS: undefined },
        timeoutMs: 30_000,
        by: 'output',
        signal,
      });
      if (trial === undefined) return;
      if (trial.exitCode !== 0)
        throw experimentFailed('verify', runtime, String(trial.stderr.kept()));
      const output = String(trial.stdout.kept()).trim();
      counts.set(output, (counts.get(output) ?? 0) + 1);
    });
    return counts;
  };
}

/** Plain runs may all go one way, so the same code is also run with a lucky and an unlucky clock. */
async function orders(run: Run, timers: number, immediates: number): Promise<[string[], string]> {
  const args = [String(timers), String(immediates)];
  const plain = await run(16, 'schedule.js', ...args);
  const aligned = await run(8, 'schedule.js', ...args, 'aligned');
  const slow = await run(2, 'schedule.js', ...args, 'slow');
  const evidence =
    `T is a timer and I an immediate. In fresh processes: ${listCounts(plain)}. ` +
    `Starting just after the clock ticks: ${listCounts(aligned)}. Ending 2 ms later: ${listCounts(slow)}.`;
  return [[...new Set([...plain.keys(), ...aligned.keys(), ...slow.keys()])], evidence];
}

export const FRESH_EXPERIMENTS = {
  async 'top-level-race'(run: Run): Promise<Judgement> {
    const [seen, evidence] = await orders(run, 1, 1);
    return { verdict: verdictOf(seen.length > 1), evidence };
  },

  async 'timers-then-immediates'(run: Run): Promise<Judgement> {
    const [seen, evidence] = await orders(run, 5, 3);
    return { verdict: verdictOf(...seen.map((order) => order === 'TTTTTIII')), evidence };
  },

  async 'ticks-before-promises'(run: Run): Promise<Judgement> {
    const places = {
      'in a callback': await run(1, 'jobs-callback.js'),
      'at the top of CommonJS': await run(1, 'jobs.js'),
      'at the top of an ES module': await run(1, 'jobs-module.mjs'),
    };
    const firsts = Object.entries(places).map(([place, counts]) => [place, [...counts.keys()][0]]);
    return {
      verdict: verdictOf(...firsts.map(([, first]) => first === 'tick')),
      evidence: `First ${firsts.map(([place, first]) => `${place}: the ${first}`).join('; ')}.`,
    };
  },
} satisfies Partial<Record<ClaimId, (run: Run) => Promise<Judgement>>>;
