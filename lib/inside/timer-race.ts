import { Loop } from '../loop/loop';

const US = 1e-3;
/** A trial that the system held up for longer than this had some other gap, and is made again. */
const TOLERANCE_MS = 30 * US;
const MAX_RETRIES = 20;

function spinUntil(ms: number): number {
  let now = performance.now();
  while (now < ms) now = performance.now();
  return now;
}

/** Returns whether the timer won, and whether the trial began and ended its gap on time. */
function trial(loop: Loop, startMs: number, gapMs: number): [boolean, boolean] {
  let timerFirst = false;
  spinUntil(startMs);
  const timeout = loop.setTimeout(() => {
    timerFirst = true;
    immediate.cancel();
  }, 0);
  const immediate = loop.setImmediate(() => timeout.cancel());
  spinUntil(performance.now() + gapMs);
  loop.run();
  return [timerFirst, performance.now() - startMs - gapMs < TOLERANCE_MS];
}

/**
 * Races a timeout against an immediate `count` times, and returns how often the timer won.
 *
 * Trials that follow one another directly lock onto the clock's tick. So each has its own random
 * place in the millisecond, and to waste no time, the next to run is the one whose place comes next.
 */
export function countTimerWins(gapUs: number, count: number): number {
  const loop = new Loop();
  const places = Array.from({ length: count }, Math.random).sort((a, b) => a - b);
  let wins = 0;
  for (let retries = 0; places.length > 0; ) {
    const soonMs = performance.now() + 5 * US;
    const index = Math.max(
      0,
      places.findIndex((place) => place >= soonMs % 1),
    );
    const place = places[index] as number;
    const startMs = Math.floor(soonMs) + place + (place < soonMs % 1 ? 1 : 0);
    const [timerFirst, onTime] = trial(loop, startMs, gapUs * US);
    if (!onTime && retries++ < MAX_RETRIES) continue;
    retries = 0;
    places.splice(index, 1);
    if (timerFirst) wins++;
  }
  loop.close();
  return wins;
}
