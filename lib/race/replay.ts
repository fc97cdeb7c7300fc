import { fromToken } from './plan';
import { type RaceSetup, runSteered } from './steered';
import type { Group } from './tally';

const TRIES = 6;
/** With more outcomes than this, the output varies for some reason other than order. */
const MAX_CHECKED = 12;

/** A token may have met its outcome by luck, so each outcome gets the one that repeats it best. */
export async function chooseTokens(setup: RaceSetup, groups: Group[]): Promise<void> {
  if (groups.length < 2 || groups.length > MAX_CHECKED) return;
  for (const { outcome, key, tokens } of groups) {
    for (const token of tokens) {
      const replayed = { count: 0, trials: 0 };
      while (replayed.count === replayed.trials && replayed.trials < TRIES) {
        const trial = await runSteered(setup, { plan: fromToken(token) });
        if (trial === undefined) return;
        replayed.trials++;
        if (trial.key === key) replayed.count++;
      }
      if (replayed.count > (outcome.replayed?.count ?? -1))
        Object.assign(outcome, { replay: token, replayed });
      if (replayed.count === TRIES) break;
    }
  }
}
