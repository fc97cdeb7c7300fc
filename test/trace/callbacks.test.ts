import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildAddon } from '../host/programs';
import { CLI, cli, cliJson, folder, run, script, startCli } from '../support/child';
import { EXACT, uvscope } from '../support/library';

const traced = (source, options) => uvscope.trace(script(source), { callbacks: true, ...options });

test('a script that prints nothing has a row for each callback, and who scheduled it', async () => {
  const path = script(`setTimeout(() => {
    setImmediate(() => {
      process.nextTick(() => {});
      for (const end = Date.now() + 30; Date.now() < end; );
    });
  }, 1);
  for (const end = Date.now() + 30; Date.now() < end; );`);
  const { json, stdout } = await cliJson(['trace', '--callbacks', path]);
  const site = (line) => expect.objectContaining({ file: path, line });
  expect(json.callbacks).toMatchObject([
    { id: 1, api: 'setTimeout', phase: 'timers', site: site(1), scheduledBy: null },
    { id: 2, api: 'setImmediate', phase: 'check', site: site(2), scheduledBy: 1, lateNs: null },
    { id: 3, api: 'nextTick', phase: 'check', site: site(3), scheduledBy: 2, finished: true },
  ]);
  const [timer, immediate, tick] = json.callbacks;
  expect([timer.lateNs > 25e6, immediate.durationNs > 25e6]).toEqual([true, true]);
  expect(immediate.timeNs + immediate.durationNs).toBeLessThanOrEqual(tick.timeNs);
  expect(stdout).toMatch(
    /timers +callback +#1 setTimeout .*script.cjs:1 .* late · from the script\n/,
  );
  expect(stdout).toMatch(/check +tick +#3 nextTick .*script.cjs:3 .* from #2\n/);
});

test('lines belong to their callback, promise jobs too, and housekeeping is folded away', async () => {
  const { lines, callbacks } =
    await traced(`console.log('main'); Promise.resolve('job of main').then(console.log);
    setImmediate(async () => {
      console.log('immediate');
      await 0;
      console.log('its job');
    });
    process.on('exit', () => console.log('exit'));`);
  expect(callbacks.map(({ api }) => api)).toEqual(['setImmediate']);
  expect(lines.map(({ text, callback }) => [text, callback])).toEqual([
    ['main', null],
    ['job of main', null],
    ['immediate', 1],
    ['its job', 1],
    ['exit', null],
  ]);
  expect(lines.slice(2).map(({ site }) => site.line)).toEqual([3, 5, 7]);
});

test.runIf(EXACT)("a tick of Node's gets a row when it runs the program's code", async () => {
  const { lines, callbacks } = await traced(
    "require('node:net').connect('/nonexistent').on('error', () => console.log('failed'));",
  );
  const row = callbacks.find(({ id }) => id === lines[0].callback);
  expect(row).toMatchObject({ resource: 'TickObject', phase: 'pending', site: { line: 1 } });
  expect(callbacks.find(({ id }) => id === row.scheduledBy)).toMatchObject({
    resource: 'PIPECONNECTWRAP',
    phase: 'pending',
  });
});

test('ids are unique among threads and processes', async () => {
  const path = script(`const { Worker, isMainThread } = require('node:worker_threads');
    if (isMainThread && !process.send) { new Worker(__filename); require('node:child_process').fork(__filename); }
    setImmediate(() => console.log('here'));`);
  const { lines, callbacks } = await uvscope.trace(path, { callbacks: true, children: true });
  expect([lines.length, new Set(callbacks.map(({ id }) => id)).size]).toEqual([
    3,
    callbacks.length,
  ]);
  for (const { callback, pid, threadId } of lines) {
    const row = callbacks.find(({ id }) => id === callback);
    expect(row).toMatchObject({ api: 'setImmediate', pid, threadId, scheduledBy: null });
  }
});

test('a callback that never returns is shown while it runs', async () => {
  const json = join(folder(), 'out.json');
  const path = script('setImmediate(() => { for (;;); });');
  const { child, done, printed } = startCli(['trace', '-c', '--json', json, path]);
  await printed('so far');
  child.kill('SIGINT');
  await done;
  const [callback] = JSON.parse(readFileSync(json, 'utf8')).callbacks;
  expect([callback.finished, callback.durationNs > 200e6]).toEqual([false, true]);
});

test('one that is slow gets its length when it ends', async () => {
  const path = script(
    'setImmediate(() => { for (const end = Date.now() + 1500; Date.now() < end; ); });',
  );
  expect((await cli(['trace', '-c', path])).stdout).toMatch(/so far.*\n +#1 took 1\.\d+ s in all/);
});

test.runIf(EXACT)('what another addon nests is marked, with or without callbacks', async () => {
  const path = script(`const run = require(${JSON.stringify(buildAddon('nested'))});
    setImmediate(() => {
      let done = false;
      require('node:fs').stat('.', () => { done = true; console.log('inside'); });
      while (!done) run(1);
      console.log('after');
    });`);
  const { callbacks, lines } = await uvscope.trace(path, { callbacks: true });
  expect(callbacks.map(({ api, nested }) => [api, nested])).toEqual([
    ['setImmediate', false],
    ['stat', true],
  ]);
  expect(lines.map(({ callback, nested }) => [callback, nested])).toEqual([
    [2, true],
    [1, false],
  ]);
  expect((await cli(['trace', path])).stdout).toMatch(/inside +\(in a nested uv_run\)\n.*after\n/);
});

test('an asynchronous write has the place of its call, and still calls back from poll', async () => {
  const { lines } = await uvscope.trace(
    script(`const fs = require('node:fs');
    setImmediate(() => {
      fs.write(1, 'é\\n', (error, count, text) => console.log(error, count, text.trim()));
      fs.writevSync(2, [Buffer.from('ve'), Buffer.from('ctor\\n')]);
    });`),
  );
  expect(lines.map(({ text, phase, iteration }) => [text, phase, iteration > 1])).toEqual([
    ['é', 'check', false],
    ['vector', 'check', false],
    ['null 3 é', EXACT ? 'poll' : 'unknown', true],
  ]);
});

test('a timeline has what waited in each queue, and until when', async () => {
  const { waits, callbacks } = await traced(
    `const cleared = setTimeout(() => {}, 1e6);
    let beats = 0; const timer = setInterval(() => ++beats === 2 && stop(), 20);
    setImmediate(() => {});
    process.nextTick(() => {});
    require('node:fs').stat('.', () => {});
    const watcher = require('node:fs').watch(__filename);
    setTimeout(() => {}, 1e7).unref();
    function stop() { clearInterval(timer); clearTimeout(cleared); watcher.close(); }`,
    { timeline: true },
  );
  const ofLine = (list, line) => list.filter(({ site }) => site.line === line);
  const queues = [1, 2, 3, 4, 5, 6, 7].map((line) =>
    ofLine(waits, line)
      .map(({ queue }) => queue)
      .join(),
  );
  expect(queues).toEqual([
    'timers',
    'timers,timers',
    'immediates',
    'ticks',
    'pool',
    'io',
    'timers',
  ]);
  for (const line of [2, 3, 4, 5]) {
    const began = ofLine(callbacks, line).map(({ timeNs }) => timeNs);
    expect(ofLine(waits, line).map(({ toNs }) => toNs)).toEqual(began);
  }
  const [[cleared], [watcher], [unreferenced]] = [1, 6, 7].map((line) => ofLine(waits, line));
  const stoppedNs = ofLine(callbacks, 2)[1].timeNs;
  expect([cleared.toNs > stoppedNs, watcher.toNs > stoppedNs, unreferenced.toNs]).toEqual([
    true,
    true,
    null,
  ]);
  expect((cleared.dueNs - cleared.fromNs) / 1e12).toBeCloseTo(1, 2);
});

test('a worker waits until its exit, and each wait has the phase in which it began', async () => {
  const { waits, callbacks } = await traced(
    `new (require('node:worker_threads').Worker)('', { eval: true })
      .on('exit', () => setImmediate(() => setTimeout(() => {}, 1)));`,
    { timeline: true },
  );
  const [worker, timer] = ['WORKER', 'Timeout'].map((name) =>
    waits.find(({ resource }) => resource === name),
  );
  const exit = callbacks.find(({ resource }) => resource === 'WORKER');
  expect(worker).toMatchObject({ queue: 'io', phase: 'main', toNs: exit.timeNs });
  expect(timer).toMatchObject({ queue: 'timers', phase: 'check' });
});

test("Node's report of a crash comes after the callback that threw", async () => {
  const { lines, callbacks } = await traced(`setTimeout(() => { throw new Error('late'); }, 20);`);
  const report = lines.find(({ text }) => text === 'Error: late');
  expect(report.timeNs).toBeGreaterThanOrEqual(callbacks[0].timeNs);
});

test('300,000 callbacks pass through small heaps, and all are in the JSON', async () => {
  const path = script(
    '(function again(left) { if (left) setImmediate(again, left - 1); })(300_000);',
  );
  const json = join(folder(), 'out.json');
  const args = [process.execPath, CLI, 'trace', '--callbacks', '--json', json, path];
  const env = { NODE_OPTIONS: '--max-old-space-size=48' };
  const { stdout } = await run(['-c', '"$@" | grep -c setImmediate', 'sh', ...args], {
    command: 'sh',
    env,
  });
  const { callbacks, dropped } = JSON.parse(readFileSync(json, 'utf8'));
  expect([stdout, callbacks.length, dropped.callbacks]).toEqual(['300000\n', 300_000, 0]);
  expect(callbacks.at(-1)).toMatchObject({ id: 300_000, scheduledBy: 299_999, finished: true });
});
