// Claims about the shape of a pass, tried on private loops.

import { countTimerWins } from '../inside/timer-race';
import { type Loop, RUN_MODES } from '../loop/loop';
import { PHASES, type Phase, type Place } from '../loop/phase';
import { type ClaimId, type Judgement, verdictOf } from './claim';
import { MISSING_SOCKET } from './io';
import { withLoop } from './private-loop';

/** Puts `test` to the phases of the second pass, under each run mode. */
function inEachMode(test: (phases: Phase[]) => boolean): Judgement {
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
    evidence: `The second pass under ${passes.map(({ mode, phases }) => `${mode}: ${phases.join(', ')}`).join('. Under ')}.`,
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

/**
 * Gives every phase one callback, and lists the phases as those run.
 * With `failsInPoll`, the callback in poll starts a connection that fails at once.
 */
function phasesOfCallbacks(failsInPoll: boolean): Place[] {
  return withLoop((loop) => {
    const seen: Place[] = [];
    const note = (): void => void seen.push(loop.where().phase);
    loop.check().close(note);
    for (const handle of [loop.check(), loop.prepare(), loop.idle()]) {
      handle.start(() => {
        note();
        handle.stop();
      });
    }
    const wakeUp = loop.async(() => {
      note();
      if (failsInPoll) loop.connect(MISSING_SOCKET, note);
      wakeUp.unref();
    });
    wakeUp.send();
    loop.connect(MISSING_SOCKET, note);
    loop.timer().start(note, 0);
    loop.run();
    return seen;
  });
}

export const PASS_EXPERIMENTS = {
  'timer-wins-on-tick'(): Judgement {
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

  'phase-order'(): Judgement {
    const orders = [false, true].map((failsInPoll) => phasesOfCallbacks(failsInPoll).join(', '));
    // A callback that is queued after its phase has passed should wait for the next pass.
    const listed = [PHASES, [...PHASES, 'pending']].map((phases) => phases.join(', '));
    return {
      verdict: verdictOf(...orders.map((order, i) => order === listed[i])),
      evidence: `With a callback ready in each: ${orders[0]}. When the one in poll queues a pending callback: ${orders[1]}.`,
    };
  },

  'timers-first': (): Judgement => inEachMode((phases) => phases[0] === 'timers'),

  'timers-after-close': (): Judgement => inEachMode((phases) => phases.at(-1) === 'timers'),

  'phase-callback-limit'(): Judgement {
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
      evidence: `One pass ran ${timers} of ${many} timers, ${closes} of ${many} close callbacks, and ${pending} of a chain of ${few} pending callbacks after poll.`,
    };
  },
} satisfies Partial<Record<ClaimId, () => Judgement>>;
