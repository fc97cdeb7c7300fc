import { serveJob } from '../child/serve';
import { host } from '../loop/host';
import type { ClaimId, Finding } from './claim';
import { ORDER_EXPERIMENTS } from './order';
import { PASS_EXPERIMENTS } from './passes';
import { PHASE_EXPERIMENTS } from './phases';

host.meterSleep();

serveJob<null, [ClaimId, Finding]>(async (_, send) => {
  const experiments = { ...PHASE_EXPERIMENTS, ...ORDER_EXPERIMENTS, ...PASS_EXPERIMENTS };
  for (const [id, experiment] of Object.entries(experiments))
    send([id as ClaimId, await experiment()]);
});
