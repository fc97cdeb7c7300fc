import { readdirSync } from 'node:fs';
import { Loop } from 'uvscope';
import { buildFloor } from './floor';
import { compare, immediateChain, nsEach, target } from './measure';

async function iterate(count: number, drive: (loop: Loop) => unknown): Promise<number> {
  const loop = new Loop();
  let left = count;
  const idle = loop.idle().start(() => {
    if (--left === 0) idle.close();
  });
  const ns = await nsEach(count, () => drive(loop));
  loop.close();
  return ns;
}

export async function iterations(): Promise<void> {
  const floor = buildFloor();
  for (const count of [3_000, 300_000]) {
    const watched = (watch: (loop: Loop) => unknown) => (): Promise<number> =>
      iterate(count, (loop) => [watch(loop), loop.run()]);
    const ns = await compare(`One iteration with one callback, of ${count} (ns)`, {
      'C only': () => nsEach(count, () => floor.iterate(count)),
      'C and one bare Node-API call': () =>
        nsEach(count, () => floor.iterateCalling(count, () => {})),
      run: () => iterate(count, (loop) => loop.run()),
      recording: watched((loop) => loop.record({ capacity: 6 * count + 1 })),
      monitor: watched((loop) => loop.monitor()),
      onPhase: watched((loop) => loop.onPhase(() => {})),
      nowait: () =>
        iterate(count, (loop) => {
          while (loop.run('nowait'));
        }),
      runAsync: () => iterate(count, (loop) => loop.runAsync()),
      setImmediate: () => nsEach(count, () => immediateChain(count)),
    });
    if (count < 100_000) continue; // mostly the time of compiling the callback
    target('run / one bare call', ns.run / ns['C and one bare Node-API call'], 'at most', 1.1);
    target('setImmediate / run', ns.setImmediate / ns.run, 'at least', 2);
    target('recording / C only', ns.recording / ns['C only'], 'at most', 1.5);
  }
}

export async function levels(): Promise<void> {
  const level = (): [number, number] => {
    globalThis.gc?.();
    return [process.memoryUsage.rss() / 2 ** 20, readdirSync('/dev/fd').length];
  };
  const loop = new Loop();
  const work = {
    'a million handles made and closed': (): void => {
      for (let i = 1; i <= 1_000_000; i++) {
        loop.timer().close();
        if (i % 10_000 === 0) loop.run();
      }
    },
    '10,000 loops': (): void => {
      for (let i = 0; i < 10_000; i++) new Loop().close();
    },
  };
  console.log('\nGrowth over a ninth round');
  for (const [name, round] of Object.entries(work)) {
    for (let i = 0; i < 8; i++) round(); // V8's young generation grows to its limit first
    const [megabytes, descriptors] = level();
    round();
    const after = level();
    target(`${name}, MiB`, after[0] - megabytes, 'at most', 5);
    target(`${name}, descriptors`, after[1] - descriptors, 'at most', 0);
  }
  loop.close();
}
