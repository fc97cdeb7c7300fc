// What the exporters to Prometheus and OpenTelemetry have in common.
import type { Histogram } from '../loop/histogram';
import type { Histograms } from '../loop/monitor';
import { PHASES, type Phase } from '../loop/phase';

/** The upper bounds of buckets, in seconds. They are the same in every process, so a fleet can be summed. */
export const BOUNDS_S: readonly number[] = [
  0.0001, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10,
];

/** The host's pending phase has no entry, and so no figures of its own. */
export function hostPhases({ phases }: Histograms): [Phase, Histogram][] {
  return PHASES.filter((phase) => phase !== 'pending').map((phase) => [phase, phases[phase]]);
}
