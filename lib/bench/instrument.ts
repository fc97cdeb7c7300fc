// How far the measurements can be trusted: the probe's own cost, and the machine's noise.
import { host } from '../loop/host';
import { Loop } from '../loop/loop';
import type { Monitor } from '../loop/monitor';
import { latencyOf } from './rounds';

const PASSES = 5000;

async function hostPassNs(): Promise<number> {
  const fromMs = performance.now();
  await new Promise<void>((resolve) => {
    const pass = (left: number): unknown => (left > 0 ? setImmediate(pass, left - 1) : resolve());
    pass(PASSES);
  });
  return ((performance.now() - fromMs) * 1e6) / PASSES;
}

function privatePassNs(loop: Loop): number {
  let left = PASSES;
  const idle = loop.idle().start(() => --left === 0 && idle.close());
  const fromMs = performance.now();
  loop.run();
  return ((performance.now() - fromMs) * 1e6) / PASSES;
}

/** The median of what a monitor adds to a pass, over rounds that take turns with and without. */
async function added(
  passNs: () => number | Promise<number>,
  watch: () => Pick<Monitor, 'stop'>,
): Promise<number> {
  const differences: number[] = [];
  for (let round = 0; round < 21; round++) {
    const bare = await passNs();
    const monitor = watch();
    differences.push((await passNs()) - bare);
    monitor.stop();
  }
  return Math.max(0, latencyOf(differences).p50Ns);
}

export async function measureProbe(): Promise<{ privateNs: number; hostNs: number }> {
  const loop = new Loop();
  const privateNs = await added(
    () => privatePassNs(loop),
    () => loop.monitor(),
  );
  loop.close();
  host.detach();
  const hostNs = await added(hostPassNs, () => host.monitor() && { stop: () => host.detach() });
  return { privateNs, hostNs };
}

/** Spins, and returns the share of that time in which this thread was not running. */
export function measureNoise(budgetMs: number): number {
  const gapMs = 0.05;
  let lostMs = 0;
  const fromMs = performance.now();
  let lastMs = fromMs;
  while (lastMs - fromMs < budgetMs) {
    const nowMs = performance.now();
    if (nowMs - lastMs > gapMs) lostMs += nowMs - lastMs;
    lastMs = nowMs;
  }
  return lostMs / (lastMs - fromMs);
}
