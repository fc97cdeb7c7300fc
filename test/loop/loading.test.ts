import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, inChild, ROOT, run, script } from '../support/child';
import { MAJOR } from '../support/programs';

const LOADS = `try { require(${JSON.stringify(ROOT)}); } catch (error) { console.log(error.code, error.message); }`;
const PERMISSION = MAJOR >= 22 ? '--permission' : '--experimental-permission';

test.each([
  [['--no-addons'], /started with --no-addons/],
  ...(MAJOR >= 20 ? [[[PERMISSION, '--allow-fs-read=*'], /permission model.*--allow-addons/]] : []),
])('under %s the error names the cause', async (flags, cause) => {
  const { stdout } = await run([...flags, script(LOADS)]);
  expect(stdout).toMatch(/^ERR_UVSCOPE_LOAD_FAILED /);
  expect([cause.test(stdout), stdout.includes('compiler')]).toEqual([true, false]);
});

test('a bundled copy says to keep uvscope out of the bundle', async () => {
  const cwd = folder({ 'a.js': LOADS });
  const flags = ['--bundle', '--platform=node', '--outfile=out/deep/a.js', '--log-level=error'];
  execFileSync(join(ROOT, 'node_modules/.bin/esbuild'), ['a.js', ...flags], { cwd });
  expect((await run(['out/deep/a.js'], { cwd })).stdout).toMatch(/bundled.*--external:uvscope/);
});

test('every dependency admits each Node that the package does', () => {
  const manifest = (path) => JSON.parse(readFileSync(join(ROOT, path, 'package.json'), 'utf8'));
  const ranges = Object.keys(manifest('.').dependencies).map(
    (name) => manifest(`node_modules/${name}`).engines?.node ?? '0',
  );
  expect(Math.max(...ranges.map((range) => Number(/\d+/.exec(range)[0])))).toBeLessThanOrEqual(18);
});

test('times are true when the first listener is added under fake timers', async () => {
  const [errorMs] = await inChild(`
    const real = [setImmediate, performance.now.bind(performance)];
    const clock = require(ROOT + 'node_modules/@sinonjs/fake-timers').install({ now: 5e6 });
    clock.tick(1e7);
    const once = require(ROOT).host.onPhase('check', ({ timeNs }) => {
      once.stop();
      print(real[1]() - timeNs / 1e6);
    });
    clock.uninstall();
    real[0](() => {});`);
  expect([errorMs > -1, errorMs < 5000]).toEqual([true, true]);
});

test.each([
  ['in a callback', 'loop.setImmediate(() => { for (;;); })'],
  ['asleep', ''],
])('a vm timeout ends a run that is %s, and leaves the loop usable', async (_, setup) => {
  const printed = await inChild(`
    const loop = new (require(ROOT).Loop)();
    const keeper = loop.async(() => {});
    ${setup};
    try {
      require('node:vm').runInNewContext('loop.run()', { loop }, { timeout: 300 });
    } catch (error) {
      print(error.code);
    }
    keeper.close(() => print('closed'));
    loop.setImmediate(() => print(loop.where().phase));
    print(loop.run());
    loop.close();
    print(loop.alive);`);
  expect(printed).toEqual(['ERR_SCRIPT_EXECUTION_TIMEOUT', 'check', 'closed', false, false]);
});

test('what was due in the pass that a vm timeout cut short is called in the next run', async () => {
  const printed = await inChild(`
    const loop = new (require(ROOT).Loop)();
    const stuck = loop.idle().start(() => { for (;;); });
    loop.timer().start(() => print('timer'), 100);
    loop.check().close(() => print('closed'));
    loop.readFile(__filename, (error, data) => print(data.length > 0 && 'read'));
    loop.async(() => print('async')).unref().send();
    try { require('node:vm').runInNewContext('loop.run()', { loop }, { timeout: 300 }); } catch {}
    stuck.close();
    print(loop.alive);
    loop.run();
    print(loop.handles().length);`);
  expect([printed[0], printed.slice(1, -1).sort(), printed.at(-1)]).toEqual([
    true,
    ['async', 'closed', 'read', 'timer'],
    2,
  ]);
});

test('so are the timeouts that were due with one that it cut short', async () => {
  const printed = await inChild(`
    const loop = new (require(ROOT).Loop)();
    for (const name of ['a', 'stuck', 'b', 'c']) loop.setTimeout(() => { print(name); while (name === 'stuck'); });
    try { require('node:vm').runInNewContext('loop.run()', { loop }, { timeout: 500 }); } catch {}
    print(loop.alive);
    loop.run();`);
  expect(printed).toEqual(['a', 'stuck', true, 'b', 'c']);
});

test('loading it loads no experiment, and nothing that watches callbacks or stalls', async () => {
  const [paths] = await inChild('require(ROOT); print(Object.keys(require.cache));');
  const beyondLoop = paths
    .map((path) => path.split(`${ROOT}dist/`)[1])
    .filter((path) => path && !/^(loop|common)\//.test(path));
  expect(beyondLoop.sort()).toEqual(['experiments.js', 'index.js', 'inside/host.js']);
});
