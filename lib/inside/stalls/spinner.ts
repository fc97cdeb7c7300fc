import { createHook } from 'node:async_hooks';
import { nowNs } from '../../loop/clock';
import type { Spin } from '../../loop/findings';
import { sampleNow } from '../../loop/stall-watch';
import { urlsIn } from './stalls';

const SAMPLES = 3;
/** What is scheduled later than this may have nothing to do with the spin. */
const WITHIN_NS = 20e6;

/**
 * A function that only asks to be called again takes too little of a pass to be sampled. So if a spin
 * has shown none of the program's, samples are taken as its next few immediates are made.
 */
export function sampleSpinner(spin: Spin): void {
  if (spin.ended || urlsIn(spin).length > 0) return;
  const untilNs = nowNs() + WITHIN_NS;
  let left = SAMPLES;
  const hook = createHook({
    init(_id: number, type: string): void {
      if (left === 0 || nowNs() > untilNs) hook.disable();
      else if (type === 'Immediate' && left-- > 0) sampleNow();
    },
  }).enable();
}
