// Claims about the shape of a pass, tried on private loops.

import { countTimerWins } from '../inside/timer-race';
import { Loop, RUN_MODES } from '../loop/loop';
import type { Phase } from '../loop/phase';
import { type ClaimId, type Finding, verdictOf } from './claim';
import { MISSING_SOCKET } from './phases';

function withLoop<T>(use: (loop: Loop) => T): T {
  const loop = new Loop();
  try {
    return use(loop);
  } finally {
    loop.close();
  }
}

/** Puts `test` to the phases of the second pass, under each run mode. */
function inEachMode(test: (phases: Phase[]) => boolean): Finding {
  const passes = RUN_MODES.map((mode) =>
    withLoop((loop) => {
      const recording = loop.record({ capacity: 100 });
      const idle = loop.idle().start(() => loop.where().iteration === 3 && idle.stop());
      while (loop.run(mode));
      const { entries } = recording.stop();
      return { mode, phases: entries.filter((e) => e.iteration === 2).map((e) => e.phase) };
    }),
  );
  return {
    verdict: verdictOf(...passes.map(({ phases }) => test(phases))),
    evidence: passes.map(({ mode, phases }) => `Under ${mode}: ${phases.join(', ')}.`).join(' '),
  };
}

/** How many of the callbacks that `schedule` makes run in the same iteration as the first. */
function inOnePass(schedule: (loop: Loop, note: () => void) => void): number {
  return withLoop((loop) => {
    const iterations: number[] = [];
    schedule(loop, () => iterations.push(loop.where().iteration));
    loop.run();
    return iterations.filter((iteration) => iteration === iterations[0]).length;
  });
}

export const PASS_EXPERIMENTS = {
  'timer-wins-on-tick'(): Finding {
    const trials = 400;
    countTimerWins(0, 200); // cold code would lengthen the first gaps
    const points = [100, 500, 900].map((gapUs) => ({ gapUs, wins: countTimerWins(gapUs, trials) }));
    return {
      // Five standard errors at the widest.
      verdict: verdictOf(
        ...points.map(({ gapUs, wins }) => Math.abs(wins / trials - gapUs / 1000) < 0.125),
      ),
      evidence: `That predicts a share of gap / 1 ms. Of ${trials} trials, the timer won ${points.map(({ gapUs, wins }) => `${wins} at a gap of ${gapUs} µs`).join(', ')}.`,
    };
  },

  'timers-first': (): Finding => inEachMode((phases) => phases[0] === 'timers'),

  'timers-after-close': (): Finding => inEachMode((phases) => phases.at(-1) === 'timers'),

  'phase-callback-limit'(): Finding {
    const [many, few] = [50_000, 100];
    const times = (action: () => unknown): void => {
      for (let i = 0; i < many; i++) action();
    };
    const timers = inOnePass((loop, note) => times(() => loop.timer().start(note, 0)));
    const closes = inOnePass((loop, note) => times(() => loop.check().close(note)));
    const pending = inOnePass((loop, note) => {
      const chain = (left: number): void =>
        loop.connect(MISSING_SOCKET, () => {
          note();
          if (left > 1) chain(left - 1);
        });
      loop.readFile(MISSING_SOCKET, () => chain(few));
    });
    return {
      verdict: verdictOf(timers < many, closes < many, pending < few),
      evidence: `One pass ran ${timers} of ${many} timers, ${closes} of ${many} close callbacks, and ${pending} of a chain of ${few} pending callbacks after poll. Poll's own limit needs more descriptors than this test opens.`,
    };
  },
} satisfies Partial<Record<ClaimId, () => Finding>>;
