import type { Trial } from '../child/trial';
import type { ContestMessage } from './agent';
import type { Contest, Side } from './contests';
import { type RaceSetup, runSteered } from './steered';

/** Contests that were scheduled in one phase and went one way, with the figures of the first. */
export interface Explanation extends Contest {
  count: number;
}

/** Runs trials with the contests watched, and forced if there is a `side`, and sums them up. */
export class ContestLog {
  readonly #found = new Map<string, Explanation>();

  get explanations(): Explanation[] {
    return [...this.#found.values()];
  }

  async runTrial(setup: RaceSetup, force: Side | null): Promise<Trial | undefined> {
    const contests: Contest[] = [];
    const trial = await runSteered<ContestMessage>(setup, { force }, ({ contest }) =>
      contests.push(contest),
    );
    for (const contest of trial ? contests : []) {
      const key = `${contest.scheduledIn} ${contest.winner} ${contest.timersPassMs === null}`;
      const explanation = this.#found.get(key) ?? { ...contest, count: 0 };
      explanation.count++;
      this.#found.set(key, explanation);
    }
    return trial;
  }
}
