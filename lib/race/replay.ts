import type { Trial } from '../child/trial';
import { readPauses } from './pauses';
import { fromToken } from './search/token';
import { type RaceSetup, runPlan, runSteered } from './steered';

export interface Replay {
  version: 1 | 2;
  /** `applied` says whether the token's event occurred, and was made late. */
  run(setup: RaceSetup): Promise<{ trial: Trial; applied: boolean } | undefined>;
}

/** Throws if it is not a token. */
export function replayOf(token: unknown): Replay {
  const pauses = typeof token === 'string' ? readPauses(token) : undefined;
  if (pauses) {
    const run: Replay['run'] = async (setup) => {
      let applied = pauses.amount === 0;
      const trial = await runSteered(setup, { pauses }, () => {
        applied = true;
      });
      return trial && { trial, applied };
    };
    return { version: 1, run };
  }
  const plan = fromToken(token);
  // Of a pair, the second event may be one that only the race itself leads to.
  const [first] = plan.changes;
  const run: Replay['run'] = async (setup) => {
    const ran = await runPlan(setup, plan);
    return ran && { trial: ran.trial, applied: !first || ran.log.applied.has(first.event) };
  };
  return { version: 2, run };
}
