// Loaded before the script in the runs that are explained, forced or explored. Counted runs have none.
import { defineAgent } from '../child/join';
import { type Contest, type Side, watchContests } from './contests';
import { delayBy } from './delays';
import { favour } from './force';
import type { Plan } from './plan';

export type RaceConfig = { plan: Plan } | { force: Side | null };

export interface ContestMessage {
  type: 'contest';
  contest: Contest;
}

/** How many contests one thread reports. */
const MAX_REPORTS = 100;

export const start = defineAgent<RaceConfig>(
  ({ run: { config }, link, launcher }) => {
    if (launcher) return;
    if ('plan' in config) return delayBy(config.plan);
    let reports = 0;
    watchContests({
      ...(config.force && { scheduled: favour(config.force) }),
      decided: (contest) =>
        reports++ < MAX_REPORTS && link.send<ContestMessage>({ type: 'contest', contest }),
    });
  },
  { seesEnding: false },
);
