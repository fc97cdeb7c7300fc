import type { Reach } from '../child/messages';
import { runTrial, type Trial, type TrialSetup } from '../child/trial';
import type { ContestMessage, RaceConfig } from './agent';

export interface RaceSetup extends TrialSetup {
  /** How far the agent goes, in the trials that have one. */
  reach: Reach;
}

/** Runs one trial with the agent in it. */
export function runSteered(
  setup: RaceSetup,
  config: RaceConfig,
  onMessage: (message: ContestMessage) => void = () => {},
): Promise<Trial | undefined> {
  const agent = { experiment: 'race', config, reach: setup.reach };
  return runTrial({ ...setup, agent, onMessage, looksForNode: false });
}
