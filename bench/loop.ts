import { execFileSync } from 'node:child_process';
import { existsSync, openSync, readdirSync, readFile } from 'node:fs';
import { join } from 'node:path';
import { Loop } from 'uvscope';
import { compare, immediateChain, nsEach, ROOT, type Round, script, target } from './measure';

function buildFloor(): Record<
  'iterate' | 'iterateCalling' | 'timers',
  (count: number, callback?: () => void) => void
> {
  const output = join(__dirname, 'floor.node');
  const headers = join(process.execPath, '..', '..', 'include', 'node');
  const source = join(ROOT, 'bench', 'floor.c');
  if (!require.cache[output])
    execFileSync('cc', ['-O2', '-shared', '-fPIC', `-I${headers}`, '-o', output, source]);
  return require(output);
}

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

function fireTimeouts(
  count: number,
  set: (callback: () => void, index: number) => unknown,
): Promise<void> {
  return new Promise((resolve) => {
    let left = count;
    for (let i = 0; i < count; i++) set(() => --left === 0 && resolve(), i);
  });
}

function fireLoopTimeouts(count: number, spread: number): Promise<number> {
  const loop = new Loop();
  return nsEach(count, () => {
    void fireTimeouts(count, (callback, i) => loop.setTimeout(callback, timeoutOf(i, spread)));
    loop.run();
    loop.close();
  });
}

function fireNodesTimeouts(count: number, spread: number): Promise<number> {
  return nsEach(count, () =>
    fireTimeouts(count, (callback, i) => setTimeout(callback, timeoutOf(i, spread))),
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
      count > 100_000 ? 3 : 11,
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

/** The calls that no other section times. */
export async function calls(): Promise<void> {
  const loop = new Loop();
  const monitor = loop.monitor();
  const each =
    (count: number, call: () => unknown): Round =>
    () =>
      nsEach(count, () => {
        for (let i = 0; i < count; i++) call();
        loop.run();
      });
  const [small, large] = [script('small.txt', 'x'), script('large.txt', 'x'.repeat(1 << 25))];
  const fifo = join(__dirname, 'fifo');
  if (!existsSync(fifo)) execFileSync('mkfifo', [fifo]);
  const pipe = openSync(fifo, 'r+');
  const stopping: Round = () => {
    const recording = loop.record();
    let left = 100_000;
    const idle = loop.idle().start(() => --left === 0 && idle.close());
    loop.run();
    return nsEach(600_000, () => recording.stop());
  };
  await compare(
    'Other calls (ns)',
    {
      'new Loop() and close()': each(300, () => new Loop().close()),
      'loop.setImmediate': each(100_000, () => loop.setImmediate(() => {})),
      "Node's setImmediate": () =>
        nsEach(100_000, () => fireTimeouts(100_000, (done) => setImmediate(done))),
      'loop.readFile, 1 byte': each(1000, () => loop.readFile(small, () => {})),
      "Node's readFile, 1 byte": () =>
        nsEach(1000, () => fireTimeouts(1000, (done) => readFile(small, done))),
      'loop.readFile, 32 MiB': each(1, () => loop.readFile(large, () => {})),
      "Node's readFile, 32 MiB": () =>
        nsEach(1, () => fireTimeouts(1, (done) => readFile(large, done))),
      'loop.work, 0 ms': each(1000, () => loop.work(0, () => {})),
      'loop.poll, started and closed': each(1000, () =>
        loop
          .poll(pipe)
          .start(['readable'], () => {})
          .close(),
      ),
      'loop.signal, started and closed': each(1000, () =>
        loop
          .signal()
          .start('SIGUSR2', () => {})
          .close(),
      ),
      "Node's process.on and off, for a signal": () =>
        nsEach(1000, async () => {
          const listener = (): void => {};
          for (let i = 0; i < 1000; i++) process.on('SIGUSR2', listener).off('SIGUSR2', listener);
          await immediateChain(2);
        }),
      'metrics()': each(10_000, () => loop.metrics()),
      'monitor.stats()': each(1000, () => monitor.stats()),
      'recording.stop(), for each entry': stopping,
    },
    5,
  );
  loop.close();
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
  console.log('\nGrowth over a fourth round');
  for (const [name, round] of Object.entries(work)) {
    for (let i = 0; i < 3; i++) round(); // V8's young generation grows at first
    const [megabytes, descriptors] = level();
    round();
    const after = level();
    target(`${name}, MiB`, after[0] - megabytes, 'at most', 5);
    target(`${name}, descriptors`, after[1] - descriptors, 'at most', 0);
  }
  loop.close();
}
