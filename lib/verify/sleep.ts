// Claims about when poll sleeps.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as wait } from 'node:timers/promises';
import { host } from '../loop/host';
import { type ClaimId, type Judgement, verdictOf } from './claim';
import { withLoop } from './private-loop';

/** The longest single sleep in poll during `work`, and how long `work` took. */
async function longestSleep(
  work: () => Promise<unknown>,
): Promise<{ sleptMs: number; tookMs: number }> {
  await new Promise((resolve) => setImmediate(resolve));
  let [atPollNs, longestNs] = [0, 0];
  const stops = [
    host.watch().listen(['poll'], (_position, _time, sleptNs) => {
      atPollNs = sleptNs;
    }),
    host.watch().listen(['check'], (_position, _time, sleptNs) => {
      longestNs = Math.max(longestNs, sleptNs - atPollNs);
    }),
  ];
  const fromMs = performance.now();
  await work();
  const tookMs = performance.now() - fromMs;
  await new Promise((resolve) => setImmediate(resolve));
  for (const stop of stops) stop();
  return { sleptMs: longestNs / 1e6, tookMs };
}

/** How long a private loop sleeps in one pass, in which a timer is `timeoutMs` away as poll begins. */
function sleepOfOnePassMs(timeoutMs: number, closesHandle: boolean): number {
  return withLoop((loop) => {
    const spare = loop.check();
    loop.prepare().start(() => {
      loop.updateTime();
      loop.timer().start(() => {}, timeoutMs);
      if (closesHandle) spare.close(() => {});
    });
    loop.run('once');
    return loop.metrics().idleTimeNs / 1e6;
  });
}

export const SLEEP_EXPERIMENTS = {
  async 'poll-sleeps'(): Promise<Judgement> {
    const timer = await longestSleep(() => {
      const later = setTimeout(() => {}, 5000);
      return wait(150).then(() => clearTimeout(later));
    });
    const queued = await longestSleep(() => new Promise((resolve) => setImmediate(resolve)));
    const neither = await longestSleep(() =>
      once(spawn('sleep', ['0.4'], { stdio: 'ignore' }), 'exit'),
    );
    const unref = await longestSleep(() => {
      setImmediate(() => {}).unref();
      return wait(150);
    });
    const slept = ({ sleptMs }: { sleptMs: number }): string => `${sleptMs.toFixed(0)} ms`;
    return {
      verdict: verdictOf(
        timer.sleptMs > 50 && timer.tookMs < 5000,
        queued.sleptMs === 0,
        neither.sleptMs > 100,
      ),
      evidence:
        `Its longest sleep was ${slept(timer)} with timers at 150 and 5000 ms, ${slept(queued)} with an immediate, and ` +
        `${slept(neither)} with neither, until a child exited after ${neither.tookMs.toFixed(0)} ms. ` +
        `For comparison, with an unreferenced immediate and a 150 ms timer it was ${slept(unref)}.`,
    };
  },

  'close-wakes-poll'(): Judgement {
    const timeoutMs = 60;
    const closingMs = sleepOfOnePassMs(timeoutMs, true);
    const plainMs = sleepOfOnePassMs(timeoutMs, false);
    return {
      verdict: plainMs > 0 ? verdictOf(closingMs === 0) : 'varies',
      evidence: `With a timer ${timeoutMs} ms away, poll slept ${closingMs.toFixed(0)} ms when a close callback was waiting, and ${plainMs.toFixed(0)} ms when none was.`,
    };
  },
} satisfies Partial<Record<ClaimId, () => Judgement | Promise<Judgement>>>;
