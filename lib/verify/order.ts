// Claims about the order of callbacks, tried on this process's own loop.
import { stat } from 'node:fs';
import { sleep } from '../loop/system';
import { type ClaimId, type Finding, listCounts, verdictOf } from './claim';

type Note = (name: string) => () => void;
type Within = (body: () => void) => unknown;

const EXACT_MS = 0.05;

const IN_IO: Within = (body) => stat('.', body);

/** Runs `schedule` from `within`, and gives the order of the callbacks that it made with `note`. */
function orderOf(within: Within, count: number, schedule: (note: Note) => void): Promise<string> {
  return new Promise((resolve) => {
    const order: string[] = [];
    const note: Note = (name) => () => order.push(name) === count && resolve(order.join(', '));
    within(() => schedule(note));
  });
}

async function countOrders(
  trials: number,
  trial: (index: number) => Promise<string>,
): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  for (let i = 0; i < trials; i++) {
    const order = await trial(i);
    counts.set(order, (counts.get(order) ?? 0) + 1);
  }
  return counts;
}

function always(counts: Map<string, number>, expected: string): Finding['verdict'] {
  return verdictOf(...[...counts.keys()].map((order) => order === expected));
}

/** In every second trial the timer is overdue before the callback returns. */
function races(within: Within): Promise<Map<string, number>> {
  return countOrders(30, (i) =>
    orderOf(within, 2, (note) => {
      setTimeout(note('timer'), 0);
      setImmediate(note('immediate'));
      if (i % 2 === 1) sleep(3);
    }),
  );
}

export const ORDER_EXPERIMENTS = {
  async 'immediate-wins-in-io'(): Promise<Finding> {
    const [io, timer, immediate] = [
      await races(IN_IO),
      await races((body) => setTimeout(body)),
      await races(setImmediate),
    ];
    return {
      verdict: always(io, 'immediate, timer'),
      evidence: `In an I/O callback: ${listCounts(io)}. In a timer: ${listCounts(timer)}. In an immediate: ${listCounts(immediate)}.`,
    };
  },

  async 'order-from-io'(): Promise<Finding> {
    const counts = await countOrders(20, () =>
      orderOf(IN_IO, 4, (note) => {
        setTimeout(note('timer'), 0);
        setImmediate(() => {
          process.nextTick(note("immediate's tick"));
          note('immediate')();
        });
        process.nextTick(note('tick'));
      }),
    );
    return {
      verdict: always(counts, "tick, immediate, immediate's tick, timer"),
      evidence: `${listCounts(counts)}.`,
    };
  },

  async 'ticks-between-phases'(): Promise<Finding> {
    const counts = await countOrders(5, () =>
      orderOf(IN_IO, 6, (note) => {
        for (const n of [1, 2, 3, 4, 5]) {
          setTimeout(() => {
            if (n === 2) process.nextTick(note('tick'));
            note(String(n))();
          }, 0);
        }
        sleep(3); // so that all five are in one pass
      }),
    );
    return { verdict: always(counts, '1, 2, 3, 4, 5, tick'), evidence: `${listCounts(counts)}.` };
  },

  async 'ticks-starve'(): Promise<Finding> {
    const limitMs = 100;
    let ticks = 0;
    const order = await orderOf(IN_IO, 4, (note) => {
      setTimeout(note('timer'), 0);
      setImmediate(note('immediate'));
      stat('.', note('I/O'));
      const endMs = performance.now() + limitMs;
      const again = (): void => {
        ticks++;
        if (performance.now() < endMs) process.nextTick(again);
        else note('the last tick')();
      };
      again();
    });
    return {
      verdict: verdictOf(order.startsWith('the last tick')),
      evidence: `With a chain of ${ticks} ticks, cut off after ${limitMs} ms, the order was: ${order}.`,
    };
  },

  async 'timer-never-early'(): Promise<Finding> {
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
} satisfies Partial<Record<ClaimId, () => Promise<Finding>>>;
