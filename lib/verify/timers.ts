// Claims about what a timer is and when it runs, tried on this process's own loop.
import { setImmediate as nextCheck } from 'node:timers/promises';
import { listAlive } from '../loop/alive';
import { sleep } from '../loop/system';
import { type ClaimId, type Judgement, listCounts, verdictOf } from './claim';
import { allIn, IN_IO, orderOf, phaseOf, tally } from './trials';

const EXACT_MS = 0.05;

/** Sets a timer of each delay in turn, and counts the orders in which they run. */
function ordersOfDelays(...delaysMs: number[]): Promise<Map<string, number>> {
  return tally(10, () =>
    orderOf(IN_IO, delaysMs.length, (note) => {
      for (const ms of delaysMs) setTimeout(note(String(ms)), ms);
    }),
  );
}

/** `host.keptAlive()` would not do: it lists Node's timers in place of the handles behind them. */
function countLibuvTimers(): number {
  return listAlive([]).handles.filter(({ type }) => type === 'timer').length;
}

export const TIMER_EXPERIMENTS = {
  async 'timer-never-early'(): Promise<Judgement> {
    // A loop that is awake sees the clock tick at once; one that sleeps does so for whole milliseconds.
    let awake = setImmediate(function again(): void {
      awake = setImmediate(again);
    });
    const errorsMs: number[] = [];
    for (let i = 0; i < 100; i++) {
      sleep(Math.random());
      const fromMs = performance.now();
      await new Promise((resolve) => setTimeout(resolve, 2));
      errorsMs.push(performance.now() - fromMs - 2);
    }
    clearImmediate(awake);
    const early = errorsMs.filter((error) => error < 0).length;
    // No two readings of a clock are equal to the nanosecond, so exact must mean close.
    const exact = errorsMs.filter((error) => Math.abs(error) < EXACT_MS).length;
    const range = `${Math.min(...errorsMs).toFixed(3)} to ${Math.max(...errorsMs).toFixed(3)} ms`;
    return {
      verdict: verdictOf(early === 0 && exact === 0),
      evidence: `Of ${errorsMs.length} timers of 2 ms on a busy loop, ${early} were early by performance.now() and ${exact} exact, to within ${1000 * EXACT_MS} µs. Their error was ${range}.`,
    };
  },

  async 'zero-is-one'(): Promise<Judgement> {
    // If either delay were the shorter, it would overtake the other when it is set second.
    const zeroSecond = await ordersOfDelays(1, 0);
    const oneSecond = await ordersOfDelays(0, 1);
    const unequal = await ordersOfDelays(2, 1);
    const overtaken = zeroSecond.has('0, 1') || oneSecond.has('1, 0');
    return {
      verdict: unequal.has('1, 2') ? verdictOf(!overtaken) : 'varies',
      evidence:
        `Timers of 1 and then 0 ms ran as ${listCounts(zeroSecond)}, and of 0 and then 1 ms as ${listCounts(oneSecond)}. ` +
        `For comparison, a shorter delay should overtake: those of 2 and then 1 ms ran as ${listCounts(unequal)}.`,
    };
  },

  async 'timer-per-handle'(): Promise<Judgement> {
    await nextCheck();
    const before = countLibuvTimers();
    const timers = Array.from({ length: 1000 }, (_, i) => setTimeout(() => {}, 60_000 + i));
    await nextCheck(); // in case Node hands them to libuv only when a callback ends
    const after = countLibuvTimers();
    for (const timer of timers) clearTimeout(timer);
    return {
      verdict: verdictOf(after - before >= timers.length),
      evidence: `${timers.length} calls of setTimeout, each with its own delay, took libuv's active, referenced timers from ${before} to ${after}.`,
    };
  },

  async 'equal-timers'(): Promise<Judgement> {
    const [count, delaysMs] = [3000, [5, 1, 3]];
    const order = await orderOf(IN_IO, count, (note) => {
      for (let i = 0; i < count; i++) {
        setTimeout(note(String(i)), delaysMs[i % delaysMs.length]);
        if (i % 1000 === 500) sleep(1); // so that the clock ticks between equal timers
      }
    });
    const ran = order.split(', ').map(Number);
    const misplaced = delaysMs.map(
      (_, group) =>
        ran
          .filter((i) => i % delaysMs.length === group)
          .filter((i, place) => i !== group + place * delaysMs.length).length,
    );
    return {
      verdict: verdictOf(...misplaced.map((each) => each === 0)),
      evidence: `Of ${count} timers with three delays, set in rotation as the clock ticked, those out of order among their equals were ${delaysMs.map((ms, group) => `${misplaced[group]} at ${ms} ms`).join(', ')}.`,
    };
  },

  async 'poll-runs-timers'(): Promise<Judgement> {
    const asleep = await tally(3, () => phaseOf((done) => setTimeout(done, 5)));
    const overdue = await tally(3, () =>
      phaseOf((done) =>
        IN_IO(() => {
          setTimeout(done, 1);
          sleep(3);
        }),
      ),
    );
    return {
      verdict: allIn('poll', ...asleep.keys(), ...overdue.keys()),
      evidence: `A timer that the loop had to wait for ran in ${listCounts(asleep)}. One that fell due during an I/O callback ran in ${listCounts(overdue)}.`,
    };
  },
} satisfies Partial<Record<ClaimId, () => Promise<Judgement>>>;
