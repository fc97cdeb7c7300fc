import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Reach } from '../child/messages';
import { runTrial, type Trial, type TrialSetup } from '../child/trial';
import { authorOf } from '../inside/code';
import type { Plan, Report } from '../inside/holds/events';
import type { RaceConfig } from './agent';
import { Log } from './search/run';

export interface RaceSetup extends TrialSetup {
  /** How far the agent goes, in the trials that have one. */
  reach: Reach;
}

/** Runs one trial with the agent in it. */
export function runSteered<Message>(
  setup: RaceSetup,
  config: RaceConfig,
  onMessage: (message: Message, thread: unknown) => void,
): Promise<Trial | undefined> {
  const agent = { experiment: 'race', config, reach: setup.reach };
  return runTrial({ ...setup, agent, onMessage, looksForNode: false });
}

export async function runPlan(
  setup: RaceSetup,
  plan: Plan,
): Promise<{ trial: Trial; log: Log } | undefined> {
  const { kind, file } = setup.program;
  const folder =
    kind === 'script' && authorOf(file) === 'user' ? dirname(realpathSync(file)) : process.cwd();
  const log = new Log();
  const trial = await runSteered<Report>(setup, { plan, folder }, (report, thread) =>
    log.add(report, thread),
  );
  return trial && { trial, log };
}
