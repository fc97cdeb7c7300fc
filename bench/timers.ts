import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Loop } from 'uvscope';
import { buildFloor } from './floor';
import { allCalled, compare, nsEach, ROOT, target } from './measure';

/** Mixed timeouts are 0 to 7 ms. With few timers, they measure the wait for the longest. */
const SPREAD = 8;

/** From 0 to `spread` - 1 ms, in no order. */
const timeoutOf = (index: number, spread: number): number => (index * 7919) % spread;

function fireTimers(count: number, spread: number = 1): Promise<number> {
  const loop = new Loop();
  return nsEach(count, () => {
    for (let i = 0; i < count; i++) {
      const timer = loop.timer();
      timer.start(() => timer.close(), timeoutOf(i, spread));
    }
    loop.run();
    loop.close();
  });
}

function fireLuvTimers(count: number, spread: number = 1): number {
  const args = [join(ROOT, 'bench', 'timers.lua'), String(count), String(spread)];
  return Number(execFileSync('luajit', args, { encoding: 'utf8' })) / count;
}

function fireLoopTimeouts(count: number, spread: number): Promise<number> {
  const loop = new Loop();
  return nsEach(count, () => {
    void allCalled(count, (callback, i) => loop.setTimeout(callback, timeoutOf(i, spread)));
    loop.run();
    loop.close();
  });
}

function fireNodesTimeouts(count: number, spread: number): Promise<number> {
  return nsEach(count, () =>
    allCalled(count, (callback, i) => setTimeout(callback, timeoutOf(i, spread))),
  );
}

export async function timers(): Promise<void> {
  const floor = buildFloor();
  for (const count of [1000, 100_000, 1_000_000]) {
    const ns = await compare(
      `One timer made, fired and closed, of ${count} (ns)`,
      {
        'C only': () => nsEach(count, () => floor.timers(count)),
        uvscope: () => fireTimers(count),
        luv: () => fireLuvTimers(count),
        'uvscope, mixed timeouts': () => fireTimers(count, SPREAD),
        'luv, mixed timeouts': () => fireLuvTimers(count, SPREAD),
        'loop.setTimeout': () => fireLoopTimeouts(count, 1),
        "Node's setTimeout": () => fireNodesTimeouts(count, 1),
        'loop.setTimeout, mixed': () => fireLoopTimeouts(count, SPREAD),
        "Node's setTimeout, mixed": () => fireNodesTimeouts(count, SPREAD),
      },
      count > 100_000 ? 5 : 41, // a round of 100,000 varies by half with what else uses the memory
    );
    if (count !== 100_000) continue;
    target('luv / uvscope', ns.luv / ns.uvscope, 'at least', 1.5);
    target(
      'the same, mixed',
      ns['luv, mixed timeouts'] / ns['uvscope, mixed timeouts'],
      'at least',
      1.5,
    );
    target(
      "loop.setTimeout / Node's",
      ns['loop.setTimeout'] / ns["Node's setTimeout"],
      'at most',
      1.5,
    );
  }
}
