import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inChild, ROOT, run } from '../support/child';
import { MISSING, newLoop, spin, uvscope } from '../support/library';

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

test('the prom-client example exports the blocked phase', async () => {
  const { stdout } = await run([join(ROOT, 'examples/prometheus.js')]);
  const value = (series) =>
    Number(
      stdout
        .split('\n')
        .find((line) => line.startsWith(series))
        .split(' ')[1],
    );
  expect(value('nodejs_loop_phase_seconds{phase="check",quantile="1"}')).toBeGreaterThan(0.0299);
  expect(value('nodejs_loop_phase_seconds_total{phase="check"}')).toBeGreaterThan(0.0299);
});
