// Loaded before the script in the runs that are explained, forced or explored. Counted runs have none.
import { agentConfig, report } from '../child/inside';
import { type Side, watchContests } from './contests';
import { delayBy } from './delays';
import { favour } from './force';
import type { Plan } from './plan';

export type RaceConfig = { plan: Plan } | { reportTo: string; force: Side | undefined };

/** How many contests one thread reports. */
const MAX_REPORTS = 100;

function start(config: RaceConfig): void {
  if ('plan' in config) {
    delayBy(config.plan);
    return;
  }
  let reports = 0;
  watchContests({
    ...(config.force && { scheduled: favour(config.force) }),
    decided: (contest) => reports++ < MAX_REPORTS && report(config.reportTo, contest),
  });
}

const config = agentConfig<RaceConfig>();
if (config) start(config);
