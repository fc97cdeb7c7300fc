// Loaded before the script in the runs that are explained, forced or explored. Counted runs have none.
import { type Agent, defineAgent } from '../child/join';
import { authorOf, isTestRunners } from '../inside/code';
import type { Plan, Report } from '../inside/holds/events';
import { Steering } from '../inside/holds/steering';
import { type Contest, type Side, watchContests } from './contests';
import { delayBy } from './delays';
import { favour } from './force';
import type { Pauses } from './pauses';
import { afterMain } from './scheduled';

export type RaceConfig =
  { plan: Plan; folder: string } | { pauses: Pauses } | { force: Side | null };

export interface ContestMessage {
  type: 'contest';
  contest: Contest;
}

/** Says that a `v1` token has made its first pause. */
export interface PausedMessage {
  type: 'paused';
}

/** How many contests one thread reports. */
const MAX_REPORTS = 100;

function steer(plan: Plan, folder: string, { link, script }: Agent<RaceConfig>): void {
  const inRunner = isTestRunners(script);
  const steering = new Steering(plan, {
    folder,
    report: (report) => link.send<Report>(report),
    // Under a test runner, what no line of the user's led to is the runner's own work.
    accepts: ({ site }) => site !== null || !inRunner,
  });
  if (authorOf(script) === 'user') steering.boot(script);
  afterMain(() => steering.beforeTimers());
}

export const start = defineAgent<RaceConfig>(
  (agent) => {
    const { link, launcher } = agent;
    const { config } = agent.run;
    if (launcher) return;
    if ('plan' in config) return steer(config.plan, config.folder, agent);
    if ('pauses' in config)
      return delayBy(config.pauses, () => link.send<PausedMessage>({ type: 'paused' }));
    let reports = 0;
    watchContests({
      ...(config.force && { scheduled: favour(config.force) }),
      decided: (contest) =>
        reports++ < MAX_REPORTS && link.send<ContestMessage>({ type: 'contest', contest }),
    });
  },
  { seesEnding: false },
);
