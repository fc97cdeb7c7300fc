// The search, with a fresh process for each trial.
import { repeat } from '../child/trial';
import type { Change } from '../inside/holds/events';
import { unavailableHolds } from '../loop/holds';
import type { Attempt, Log } from './search/run';
import { type Coverage, type PlannedTrial, Search } from './search/search';
import { explain, type Found } from './search/swap';
import { forReplay, toToken } from './search/token';
import { type RaceSetup, runPlan } from './steered';
import type { Group, Tally } from './tally';

export interface Exploration {
  trials: number;
  jobs: number;
  seed: number;
  maxDelayMs: number;
  /** Is told after each trial how many more are known to be left. */
  onTrial(left: number): void;
}

const TRIES = 6;
/** How many of the ways to an outcome are tried again. */
const MAX_WAYS = 6;
/** With more outcomes than this, the output varies for some reason other than order. */
const MAX_CHECKED = 12;

/** Changes may have met their outcome by luck, so it gets those that repeat it best. */
async function confirm(
  group: Group,
  ways: Change[][],
  usual: Log,
  setup: RaceSetup,
  maxDelayMs: number,
): Promise<void> {
  const { outcome, key } = group;
  const attempt: Attempt = async (changes) => {
    const ran = setup.signal?.aborted ? undefined : await runPlan(setup, { changes, maxDelayMs });
    return ran?.trial.key === key ? ran.log : undefined;
  };
  let best: Found | undefined;
  for (const changes of ways) {
    const replayed = { count: 0, trials: 0 };
    let log: Log | undefined;
    for (; replayed.count === replayed.trials && replayed.trials < TRIES; replayed.trials++) {
      const same = await attempt(changes);
      if (setup.signal?.aborted) return;
      if (same) replayed.count++;
      log = same ?? log;
    }
    if (replayed.count <= (outcome.replayed?.count ?? -1)) continue;
    Object.assign(outcome, { replay: toToken({ changes, maxDelayMs }), replayed });
    best = log && { changes, log };
    if (replayed.count === TRIES) break;
  }
  // A change that does not keep giving the outcome is not its cause.
  if (best && !outcome.usual && (outcome.replayed?.count ?? 0) > TRIES / 2) {
    outcome.swap = await explain(best, usual, attempt);
  }
}

export async function exploreOn(
  setup: RaceSetup,
  tally: Tally,
  options: Exploration,
): Promise<Coverage> {
  const { trials, jobs, seed, maxDelayMs } = options;
  const search = new Search(maxDelayMs, unavailableHolds(), seed);
  const ways = new Map<Group, Change[][]>();
  const runOne = async (next: PlannedTrial, signal: AbortSignal): Promise<void> => {
    const ran = await runPlan({ ...setup, signal }, { changes: next.changes, maxDelayMs });
    if (!ran) return;
    const group = tally.add(ran.trial);
    if (group) {
      const [changes, known] = [forReplay(next.changes), ways.get(group) ?? []];
      const first = {
        usual: changes.length === 0,
        swap: null,
        replay: toToken({ changes, maxDelayMs }),
      };
      if (known.length === 0) Object.assign(group.outcome, first);
      if (known.length < MAX_WAYS) ways.set(group, [...known, changes]);
    }
    search.learn(next, ran.log, group?.outcome.usual ?? false);
    options.onTrial(search.left);
  };
  while (search.left > 0 && tally.trials < trials && !setup.signal?.aborted) {
    const length = Math.min(jobs, search.left, trials - tally.trials);
    const batch = Array.from({ length }, () => search.next() as PlannedTrial);
    await repeat(length, jobs, setup.signal, (i, signal) =>
      runOne(batch[i] as PlannedTrial, signal),
    );
  }
  if (ways.size >= 2 && ways.size <= MAX_CHECKED) {
    for (const [group, list] of ways)
      await confirm(group, list, search.undisturbed as Log, setup, maxDelayMs);
  }
  return search.coverage;
}
