import type { Latency } from '../loop/histogram';
import { Loop, type RunMode } from '../loop/loop';
import type { Phase } from '../loop/phase';
import { doNothing, Rounds, times } from './rounds';

/** Puts `count` handles in the phase. What it returns is called in every pass, from another phase. */
type Load = (loop: Loop, count: number) => () => void;

const standing =
  (type: 'idle' | 'prepare' | 'check'): Load =>
  (loop, count) => {
    times(count, () => loop[type]().start(doNothing));
    return doNothing;
  };

const LOADS: Record<Phase, Load> = {
  timers(loop, count) {
    const timers = times(count, () => loop.timer());
    return () => {
      for (const timer of timers) timer.start(doNothing, 0);
    };
  },
  pending: (loop, count) => () => times(count, () => loop.connect('/nonexistent', doNothing)),
  idle: standing('idle'),
  prepare: standing('prepare'),
  poll(loop, count) {
    const asyncs = times(count, () => loop.async(doNothing));
    return () => {
      for (const async of asyncs) async.send();
    };
  },
  check: standing('check'),
  close: (loop, count) => () => times(count, () => loop.check().close(doNothing)),
};

/** One phase of a private loop, with `count` empty JavaScript callbacks in each pass. */
export function measurePrivate(
  mode: RunMode,
  phase: Phase,
  count: number,
  budgetMs: number,
): Latency {
  const loop = new Loop();
  const monitor = loop.monitor();
  const load = LOADS[phase](loop, count);
  const rounds = new Rounds(budgetMs, () => monitor.reset());
  let more = true;
  (phase === 'idle' ? loop.check() : loop.idle()).start(() => {
    more = rounds.next();
    if (more) return load();
    monitor.stop();
    loop.stop();
  });
  while (more) loop.run(mode);
  loop.close();
  return monitor.stats().phases[phase];
}
