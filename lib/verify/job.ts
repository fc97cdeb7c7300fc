import { serveJob } from '../child/serve';
import { host } from '../loop/host';
import type { ClaimId, Judgement } from './claim';
import { IO_EXPERIMENTS } from './io';
import { ORDER_EXPERIMENTS } from './order';
import { PASS_EXPERIMENTS } from './passes';
import { POLL_LIMIT_EXPERIMENTS } from './poll-limit';
import { SLEEP_EXPERIMENTS } from './sleep';
import { TIMER_EXPERIMENTS } from './timers';

host.meterSleep();

serveJob<null, [ClaimId, Judgement]>(async (_, send) => {
  const experiments = {
    // These come first because collecting the others' garbage would wake poll.
    ...SLEEP_EXPERIMENTS,
    ...IO_EXPERIMENTS,
    ...ORDER_EXPERIMENTS,
    ...TIMER_EXPERIMENTS,
    ...PASS_EXPERIMENTS,
    ...POLL_LIMIT_EXPERIMENTS,
  };
  for (const [id, experiment] of Object.entries(experiments))
    send([id as ClaimId, await experiment()]);
});
