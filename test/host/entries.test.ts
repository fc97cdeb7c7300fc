import { expect, test } from 'vitest';
import { inChild, PRELUDE, run, script } from '../support/child';
import { TIMERS_LAST } from '../support/library';
import { EACH_PHASE } from './programs';

const child = (body, options) =>
  inChild(`${EACH_PHASE} const { host, Loop } = require(ROOT); ${body}`, options);

test.each(['exact', 'markers'])('each pass enters its phases in order (%s)', async (precision) => {
  const [recorded, heard] = await child(
    `const recording = host.record();
    const heard = [];
    host.onPhase((entry) => heard.push({ ...host.where(), timeNs: entry.timeNs }));
    setImmediate(() => {});
    process.once('beforeExit', () => setImmediate(() => {}));
    process.on('exit', () => { print(recording.stop().entries); print(heard); });`,
    { env: { UVSCOPE_PRECISION: precision } },
  );
  const pass = (n) => ['idle', 'prepare', 'poll', 'check', 'close'].map((phase) => `${phase} ${n}`);
  const oneRun = (n) =>
    TIMERS_LAST ? [`timers ${n - 1}`, ...pass(n), `timers ${n}`] : [`timers ${n}`, ...pass(n)];
  expect(recorded.map((e) => `${e.phase} ${e.iteration}`)).toEqual([...oneRun(1), ...oneRun(2)]);
  expect(heard).toEqual(recorded);
});

test("an entry comes before its phase's callbacks", async () => {
  const printed = await child(`
    let entered;
    host.onPhase(({ phase }) => { entered = phase; });
    const loop = new Loop();
    each((phase) => phase !== 'pending' && print([phase, entered]), () => fs.stat('.', () => {
      loop.setImmediate(() => print(['check', entered]));
      loop.runAsync();
    }));`);
  expect(printed).toEqual(['timers', 'close', 'poll', 'check', 'check'].map((p) => [p, p]));
});

test('an idle process makes no more passes for being watched, and still exits', async () => {
  // An unreferenced immediate runs once in each pass, and neither holds nor wakes the loop.
  const passes = (watch) =>
    child(`${watch};
      let passes = 0;
      const count = () => setImmediate(() => { passes++; count(); }).unref();
      setTimeout(() => { count(); setTimeout(() => print(passes), 300); }, 100);`);
  const [watched] = await passes('host.onPhase(() => {}); host.record(); host.monitor()');
  // libuv may wake a millisecond early and go round again.
  expect(watched).toBeLessThanOrEqual((await passes(''))[0] + 1);
});

test('the probe does not revive a finished loop', async () => {
  const printed = await child(`process.on('beforeExit', () => {
    print('beforeExit');
    host.onPhase(() => print('entry'));
    host.record().stop();
    host.monitor().stop();
    host.detach();
    host.attach();
  });`);
  expect(printed).toEqual(['beforeExit']);
});

test('loading the library attaches nothing and loads no command-line code', async () => {
  const printed = await child(`
    print(process.listenerCount('beforeExit'));
    print(Object.keys(require.cache).filter((path) => /commander|picocolors|dist.cli/.test(path)));
    import(ROOT + 'dist/index.js').then((esm) => print(esm.host === host && esm.Loop === Loop));`);
  expect(printed).toEqual([0, [], true]);
});

test('detach ends the watchers, even from a listener', async () => {
  const printed = await child(`
    const recording = host.record();
    host.onPhase('prepare', () => { print('heard'); host.detach(); });
    each(() => {}, () => print(recording.stop().entries.at(-1).phase));`);
  expect(printed).toEqual(['heard', 'prepare']);
});

test("a listener's exception is uncaught, and its ticks run", async () => {
  const body = `
    const { host } = require(ROOT);
    const once = host.onPhase('check', () => { once.stop(); throw new Error('boom'); });
    const other = host.onPhase('check', () => { other.stop(); process.nextTick(print, 'tick'); });
    setImmediate(print, 'immediate');`;
  const handled = await inChild(
    `process.on('uncaughtException', (e) => print(e.message)); ${body}`,
  );
  expect([handled[0], handled.sort()]).toEqual(['boom', ['boom', 'immediate', 'tick']]);
  const { code, stderr } = await run([script(PRELUDE + body)]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('Error: boom')]);
});
