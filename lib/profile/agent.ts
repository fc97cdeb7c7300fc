// Loaded into each profiled thread, before its script. The measuring is done by native/profile.
import { defineAgent } from '../child/join';
import { makeStoppable, type SamplingConfig } from '../child/stoppable';

export const start = defineAgent<SamplingConfig>((agent) => makeStoppable(agent, agent.run.config));
