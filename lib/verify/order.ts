// Claims about the order of callbacks, tried on this process's own loop.
import { stat } from 'node:fs';
import { sleep } from '../loop/system';
import { type ClaimId, type Judgement, listCounts, verdictOf } from './claim';
import { always, IN_IO, orderOf, tally, type Within } from './trials';

/** In every second trial the timer is overdue before the callback returns. */
function races(within: Within): Promise<Map<string, number>> {
  return tally(30, (i) =>
    orderOf(within, 2, (note) => {
      setTimeout(note('timer'), 0);
      setImmediate(note('immediate'));
      if (i % 2 === 1) sleep(3);
    }),
  );
}

export const ORDER_EXPERIMENTS = {
  async 'immediate-wins-in-io'(): Promise<Judgement> {
    const [io, timer, immediate] = [
      await races(IN_IO),
      await races((body) => setTimeout(body)),
      await races(setImmediate),
    ];
    return {
      verdict: always(io, 'immediate, timer'),
      evidence: `In an I/O callback: ${listCounts(io)}. For comparison, in a timer: ${listCounts(timer)}. In an immediate: ${listCounts(immediate)}.`,
    };
  },

  async 'order-from-io'(): Promise<Judgement> {
    const counts = await tally(20, () =>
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

  async 'ticks-between-phases'(): Promise<Judgement> {
    const counts = await tally(5, () =>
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

  async 'ticks-starve'(): Promise<Judgement> {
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

  async 'nested-tick'(): Promise<Judgement> {
    const counts = await tally(5, () =>
      orderOf(IN_IO, 4, (note) => {
        process.nextTick(() => {
          note('1')();
          process.nextTick(note('nested'));
        });
        process.nextTick(note('2'));
        process.nextTick(note('3'));
      }),
    );
    return {
      verdict: always(counts, '1, 2, 3, nested'),
      evidence: `Of three ticks, the first queued another. They ran as ${listCounts(counts)}.`,
    };
  },
} satisfies Partial<Record<ClaimId, () => Promise<Judgement>>>;
