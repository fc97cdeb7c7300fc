import { expect, test } from 'vitest';
import { inChild } from '../support/child';
import { MISSING, newLoop, spin, TIMERS_LAST, uvscope } from '../support/library';

test('its figures are those of the entries, with percentiles within 2%', () => {
  const loop = newLoop();
  const [monitor, recording] = [loop.monitor(), loop.record()];
  let n = 0;
  const check = loop.check().start(() => spin(0.002 * 1.02 ** ((n * 7919) % 300)));
  const idle = loop.idle().start(() => ++n === 600 && [idle.stop(), check.stop()]);
  loop.run();
  const { entries } = recording.stop();
  const { iterations, phases } = monitor.stats();
  expect(iterations).toBe(600);
  for (const phase of ['idle', 'prepare', 'poll', 'check']) {
    const lengths = entries.flatMap((e, i) =>
      e.phase === phase ? [entries[i + 1].timeNs - e.timeNs] : [],
    );
    const totalNs = lengths.sort((a, b) => a - b).reduce((a, b) => a + b);
    expect(phases[phase]).toMatchObject({ count: 600, totalNs, maxNs: lengths.at(-1) });
    expect(Math.abs(phases[phase].p50Ns - lengths[299])).toBeLessThanOrEqual(0.02 * lengths[299]);
    expect(Math.abs(phases[phase].p99Ns - lengths[593])).toBeLessThanOrEqual(0.02 * lengths[593]);
  }
  expect(phases.pending).toEqual({ count: 0, totalNs: 0, p50Ns: 0, p99Ns: 0, maxNs: 0 });
});

test("poll's sleep is apart from its work, and the time between runs is in neither", () => {
  const loop = newLoop();
  const monitor = loop.monitor();
  const from = performance.now();
  loop.readFile(MISSING, () => {
    spin(20);
    loop.connect(MISSING, () => [spin(10), loop.setTimeout(() => {}, 300)]);
  });
  loop.run();
  const elapsedNs = (performance.now() - from) * 1e6;
  spin(50);
  loop.run();
  const { phases, pollWait } = monitor.stats();
  expect(phases.poll.maxNs).toBeGreaterThan(19.9e6);
  expect(phases.pending.maxNs).toBeGreaterThan(9.9e6);
  expect(pollWait.maxNs).toBeGreaterThan(phases.poll.maxNs);
  expect(
    [...Object.values(phases), pollWait].reduce((sum, { totalNs }) => sum + totalNs, 0),
  ).toBeLessThan(elapsedNs);
});

test('several run at once, and reset and stop apart', () => {
  const loop = newLoop();
  const [a, b, c] = [loop.monitor(), loop.monitor(), loop.monitor()];
  loop.idle().start(() => {});
  const passes = (count) => Array.from({ length: count }, () => loop.run('nowait'));
  passes(3);
  b.reset();
  c.stop();
  passes(2);
  loop.close();
  const counts = (monitor) => [monitor.stats().iterations, monitor.stats().phases.check.count];
  expect([a, b, c].map(counts)).toEqual([
    [5, 5],
    [2, 2],
    [3, 3],
  ]);
  a.reset();
  expect([counts(a), Object.keys(a.stats().phases)]).toEqual([[0, 0], uvscope.PHASES]);
});

test("on Node's loop it sees a slow keep-alive handler, and agrees with eventLoopUtilization", async () => {
  const [{ phases, pollWait }, activeMs] = await inChild(`
    const { host } = require(ROOT);
    const http = require('node:http');
    const server = http.createServer((request, response) => { if (request.url === '/slow') spin(200); response.end(); });
    const agent = new http.Agent({ keepAlive: true });
    const get = (path) => new Promise((done) =>
      http.get({ host: '127.0.0.1', port: server.address().port, path, agent }, (r) => r.resume().on('end', done)));
    const wait = (ms) => new Promise((done) => setTimeout(done, ms));
    host.attach();
    server.listen(0, '127.0.0.1', async () => {
      await get('/'); await wait(10);
      // Both are read at a phase's entry, since the monitor counts a phase only when it ends.
      const atEntry = (read) => new Promise((done) => {
        const once = host.onPhase('prepare', () => { once.stop(); done(read()); });
        setImmediate(setImmediate, () => {});
      });
      const monitor = host.monitor();
      const begin = () => { monitor.reset(); return performance.eventLoopUtilization(); };
      const end = (from) => { monitor.stop(); return performance.eventLoopUtilization(from); };
      performance.eventLoopUtilization(await atEntry(begin));
      const from = await atEntry(begin);
      await wait(300); await get('/slow'); await wait(10); spin(400); await wait(10);
      const { active } = await atEntry(() => end(from));
      print(monitor.stats()); print(active);
      process.exit();
    });`);
  const { pending, ...seen } = phases;
  const busyMs = Object.values(seen).reduce((sum, { totalNs }) => sum + totalNs, 0) / 1e6;
  expect([pending, seen.poll.maxNs >= 200e6, seen.timers.maxNs >= 400e6]).toEqual([
    null,
    true,
    true,
  ]);
  expect(pollWait.maxNs).toBeGreaterThan(100e6);
  expect(Math.abs(busyMs / activeMs - 1)).toBeLessThan(0.05);
});

test('waiting for a child process is sleep, though its signal makes libuv forget that', async () => {
  const [{ phases, pollWait }] = await inChild(`
    const monitor = require(ROOT).host.monitor();
    require('node:child_process').spawn('sleep', ['1'], { stdio: 'ignore' });
    process.on('exit', () => print(monitor.stats()));`);
  expect(pollWait.totalNs).toBeGreaterThan(2 * phases.poll.totalNs);
});

test('a visit that a reset falls in is open, and then counted whole, once', async () => {
  const [during, after, later] = await inChild(`
    const monitor = require(ROOT).host.monitor();
    const scrape = () => { print(monitor.stats()); monitor.reset(); };
    setImmediate(spin, 300);
    setImmediate(() => { scrape(); setTimeout(() => { scrape(); setTimeout(scrape); }); });`);
  expect([during, after, later].map(({ phases }) => phases.check.maxNs >= 300e6)).toEqual([
    false,
    true,
    false,
  ]);
  expect([during.open.phase, during.open.durationNs >= 300e6, after.open.phase]).toEqual([
    'check',
    true,
    'timers',
  ]);
});

test('nothing is open outside a run, or once it has stopped', () => {
  const loop = newLoop();
  const [monitor, stopped] = [loop.monitor(), loop.monitor()];
  const seen = [monitor.stats().open];
  loop.setImmediate(() =>
    seen.push(monitor.stats().open.phase, stopped.stop() ?? stopped.stats().open),
  );
  loop.run();
  expect([...seen, monitor.stats().open]).toEqual([null, 'check', null, null]);
});

test('the delay is that of a random instant, however many iterations are quick', () => {
  const loop = newLoop();
  const [monitor, recording] = [loop.monitor(), loop.record()];
  let n = 0;
  const idle = loop.idle().start(() => (++n === 5000 ? idle.stop() : n % 1000 || spin(n / 40)));
  loop.run();
  const { entries } = recording.stop();
  const polls = entries.filter(({ phase }) => phase === 'poll').map(({ timeNs }) => timeNs);
  const [from, to] = [entries[0].timeNs, polls.at(-1)];
  const delays = Array.from({ length: 2000 }, (_, i) => from + ((i + 0.5) * (to - from)) / 2000)
    .map((instant) => polls.find((timeNs) => timeNs >= instant) - instant)
    .sort((a, b) => a - b);
  const { delay, phases } = monitor.stats();
  expect(Math.abs(delay.p50Ns - delays[1000])).toBeLessThan(0.03 * phases.idle.maxNs);
  expect(Math.abs(delay.p99Ns - delays[1980])).toBeLessThan(0.03 * phases.idle.maxNs);
  expect(phases.idle.p99Ns).toBeLessThan(delay.p99Ns / 10);
});

test('a loop that mostly sleeps mostly has no delay', () => {
  const loop = newLoop();
  const monitor = loop.monitor();
  loop.setTimeout(() => spin(20), 700);
  loop.run();
  const { delay } = monitor.stats();
  expect([delay.p50Ns, delay.p99Ns > 5e6]).toEqual([0, true]);
});

test('phases with nothing to call are counted, and a slow one among them has its own time', async () => {
  const [{ iterations, phases }] = await inChild(`
    const monitor = require(ROOT).host.monitor();
    let left = 3000;
    setImmediate(function again() {
      if (left === 2000) setTimeout(spin, 1, 200);
      if (left === 1000) require('node:net').connect('/nonexistent').on('error', () => {}).on('close', () => spin(300));
      if (left-- > 0) setImmediate(again);
    });
    process.on('exit', () => print(monitor.stats()));`);
  expect([phases.timers.maxNs >= 200e6, phases.close.maxNs >= 300e6]).toEqual([true, true]);
  for (const phase of ['prepare', 'poll', 'check', 'close'])
    expect(phases[phase].count).toBe(iterations);
  expect(phases.timers.count - iterations).toBe(TIMERS_LAST ? 1 : 0);
});

const POOL = `const monitor = require(ROOT).host.monitor();
  const fifo = require('node:path').join(__dirname, 'fifo');
  require('node:child_process').execFileSync('mkfifo', [fifo]);
  // Each job holds a thread until the pipe has a writer.
  const occupy = (jobs) => { for (let i = 0; i < jobs; i++) fs.open(fifo, 'r', () => {}); };
  const release = () => fs.openSync(fifo, 'r+');
  process.on('exit', () => print(monitor.stats().poolWait));`;

test('poolWait shows a full pool, while it lasts and afterwards', async () => {
  const [during, after] = await inChild(`${POOL} occupy(5);
    setImmediate(() => setTimeout(() => { print(monitor.stats().poolWait); release(); fs.stat('.', () => {}); }, 400));`);
  expect([during.maxNs > 390e6, after.maxNs >= during.maxNs]).toEqual([true, true]);
});

test.each([3, 4])('but not %i jobs that each have a thread', async (jobs) => {
  const [{ maxNs }] = await inChild(`${POOL} occupy(${jobs}); setTimeout(release, 1000);`);
  expect(maxNs).toBeLessThan(500e6);
});

test("the sampling does not fix the pool's size before the program has", async () => {
  const [before, { maxNs, count }] = await inChild(`${POOL}
    const pipe = require('node:child_process').spawn('sleep', ['0.3']).on('close', () => {
      print(monitor.stats().poolWait.count);
      process.env.UV_THREADPOOL_SIZE = '9';
      occupy(6); setTimeout(release, 1000);
    });
    pipe.stdin.on('error', () => {}).write(Buffer.alloc(1e7));`);
  expect([before, count > 0, maxNs < 500e6]).toEqual([0, true, true]);
});
