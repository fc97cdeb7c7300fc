import { serveJob } from '../child/serve';
import { countTimerWins } from '../inside/timer-race';

export interface SweepInput {
  gapsUs: readonly number[];
  trials: number;
}

export interface SweepBatch {
  /** An index into the gaps. */
  point: number;
  trials: number;
  timerFirst: number;
}

const BATCH = 100;

serveJob<SweepInput, SweepBatch>(({ gapsUs, trials }, send) => {
  countTimerWins(0, 2 * BATCH); // cold code would lengthen the first gaps
  for (let done = 0; done < trials; done += BATCH) {
    const count = Math.min(BATCH, trials - done);
    for (const [point, gapUs] of gapsUs.entries()) {
      send({ point, trials: count, timerFirst: countTimerWins(gapUs, count) });
    }
  }
});
