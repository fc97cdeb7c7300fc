// Loaded into each thread of a program that will not exit, before its script.
import { defineAgent } from '../child/join';
import { makeStoppable, type SamplingConfig } from '../child/stoppable';
import { trackOrigins } from '../inside/origins';

export const start = defineAgent<SamplingConfig>((agent) => {
  makeStoppable(agent, agent.run.config);
  if (!agent.launcher) trackOrigins();
});
