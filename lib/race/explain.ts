import { withReportFile } from '../child/report-file';
import type { Contest, Side } from './contests';
import { runTrial, type Trial, type TrialSetup } from './trial';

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

  async runTrial(setup: TrialSetup, force: Side | undefined): Promise<Trial | undefined> {
    const [trial, contests] = await withReportFile<Trial | undefined, Contest>((reportTo) =>
      runTrial(setup, { reportTo, force }),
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
