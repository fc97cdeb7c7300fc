// Each of these once meant a crash, a hang or a leak, so each runs in a process of its own.
import { expect, test } from 'vitest';
import { inChild } from '../support/child';

const SETUP = `
const { Loop } = require(ROOT);
const { Worker, isMainThread, parentPort } = require('node:worker_threads');
const codeOf = (action) => { try { action(); return 'ok'; } catch (error) { return error.code ?? error.name; } };
const descriptors = () => fs.readdirSync('/dev/fd').length;
const collect = async () => { for (let i = 0; i < 5; i++) { gc(); await new Promise((r) => setTimeout(r, 5)); } };
`;
const child = (body, options) => inChild(SETUP + body, { flags: ['--expose-gc'], ...options });

/** Runs `body` in a worker, the only thread to load the addon, and then `onReady` in the parent. */
function inWorker(body, onReady) {
  return inChild(`
    const { Worker, isMainThread, parentPort } = require('node:worker_threads');
    if (isMainThread) {
      const worker = new Worker(__filename);
      worker.once('message', () => setTimeout(() => { ${onReady} }, 20));
      worker.on('exit', (code) => print(code));
    } else {
      const loop = new (require(ROOT).Loop)();
      const ready = () => parentPort.postMessage('ready');
      ${body}
    }`);
}

test('run inside run is refused, and close waits for run to return', async () => {
  const printed = await child(`
    const loop = new Loop();
    loop.idle().start(() => {
      print(codeOf(() => loop.run()));
      loop.close();
      loop.close();
    });
    loop.check().start(() => print('rest of the pass'));
    print(loop.run());
    print(codeOf(() => loop.run()));`);
  expect(printed).toEqual([
    'ERR_UVSCOPE_LOOP_RUNNING',
    'rest of the pass',
    false,
    'ERR_UVSCOPE_LOOP_CLOSED',
  ]);
});

test('closed handles and loops refuse work and cannot touch their successors', async () => {
  const printed = await child(`
    const loop = new Loop();
    const [timer, async] = [loop.timer(), loop.async(() => {})];
    timer.close(() => print('closed once'));
    timer.close(() => print('closed twice'));
    async.close();
    print([codeOf(() => timer.start(() => {}, 1)), codeOf(() => async.send())]);
    loop.run();
    const idle = loop.idle().start(() => {});
    const leftovers = [idle, timer];
    const [recording, subscription] = [loop.record(), loop.onPhase(() => {})];
    loop.close();

    const next = new Loop();
    next.timer().start(() => print('successor fired'), 0);
    next.onPhase('poll', () => print('successor heard'));
    for (const handle of leftovers) handle.stop().unref().close();
    recording.stop(); subscription.stop(); loop.stop(); loop.close();
    next.run('nowait');
    const uses = [() => idle.start(() => {}), () => loop.timer(), () => loop.nowMs, () => loop.record(),
      () => loop.setTimeout(() => {}), () => loop.setImmediate(() => {}), () => loop.readFile('x', () => {})];
    print([...new Set(uses.map(codeOf))]);`);
  expect(printed.splice(2, 2).sort()).toEqual(['successor fired', 'successor heard']);
  expect(printed).toEqual([
    ['ERR_UVSCOPE_HANDLE_CLOSING', 'ERR_UVSCOPE_HANDLE_CLOSING'],
    'closed once',
    ['ERR_UVSCOPE_LOOP_CLOSED'],
  ]);
});

test('a loop closes whole after a stop, and with work outstanding', async () => {
  const printed = await child(`
    const use = () => {
      const loop = new Loop();
      loop.idle().start(() => {});
      for (let i = 0; i < 50; i++) loop.readFile(ROOT + 'package-lock.json', () => {});
      loop.connect('/nonexistent', () => {});
      loop.stop();
      loop.close();
    };
    use();
    const before = descriptors();
    for (let i = 0; i < 20; i++) use();
    print(descriptors() - before);`);
  expect(printed).toEqual([0]);
});

test('an open handle survives collection, and a forgotten loop does not', async () => {
  const printed = await child(`(async () => {
    const kept = new Loop();
    kept.timer().start(() => print('fired'), 0);
    await collect();
    const before = descriptors();
    for (let i = 0; i < 50; i++) (() => {
      const loop = new Loop();
      const timer = loop.timer().start(() => [timer, loop], 1000);
      loop.onPhase(() => loop);
      loop.record({ capacity: 10 });
      loop.readFile(__filename, () => loop);
    })();
    await collect();
    print(descriptors() - before);
    kept.run();
  })()`);
  expect(printed).toEqual([0, 'fired']);
});

test('running out of descriptors is an error that leaks none', async () => {
  const printed = await child(
    `
    new Loop().close();
    const before = descriptors();
    const held = [];
    while (codeOf(() => held.push(fs.openSync(__filename))) === 'ok');
    const codes = new Set();
    for (let spare = 0; spare < 10; spare++) {
      codes.add(codeOf(() => new Loop().close()));
      fs.closeSync(held.pop());
    }
    held.forEach((fd) => fs.closeSync(fd));
    print([[...codes], descriptors() - before]);`,
    { command: 'sh', flags: ['-c', 'ulimit -n 100; exec "$0" "$1"', process.execPath] },
  );
  expect(printed).toEqual([[['EMFILE', 'ok'], 0]]);
});

test('a stack overflow in a callback comes out of run', async () => {
  const printed = await child(`
    const loop = new Loop();
    const idle = loop.idle().start(() => {});
    const dive = () => { try { dive(); } catch { loop.run('nowait'); } };
    dive();
    idle.close(() => print('usable'));
    loop.run();`);
  expect(printed).toEqual(['usable']);
});

test.each([
  ['with open handles', 'loop.idle().start(() => {}); loop.record();'],
  ['from a callback', 'loop.setImmediate(() => process.exit()); loop.run();'],
  ['with work queued', 'loop.readFile(__filename, () => {}); process.exit();'],
  ['during runAsync', 'loop.async(() => {}); loop.runAsync(); setTimeout(process.exit, 5);'],
])('the process ends cleanly %s', async (_, body) => {
  expect(await child(`const loop = new Loop(); print('began'); ${body}`)).toEqual(['began']);
});

const BUSY_WORKERS = [
  [
    'watching its own loop',
    `const { host } = require(ROOT);
    host.onPhase(() => host.where());
    host.record();
    host.monitor();
    (function again() { setImmediate(again); })();
    ready();`,
  ],
  ['asleep for ever', 'loop.async(() => {}); ready(); loop.run();'],
  ['asleep under once', "loop.setTimeout(() => {}, 1e9); ready(); loop.run('once');"],
  ['spinning', 'loop.idle().start(() => {}); loop.onPhase(() => {}); ready(); loop.run();'],
  ['stuck in a callback', 'loop.setImmediate(() => { ready(); for (;;); }); loop.run();'],
  ['spinning in runAsync', 'loop.idle().start(() => {}); loop.record(); ready(); loop.runAsync();'],
  ['waiting in runAsync', 'loop.async(() => {}); ready(); loop.runAsync();'],
  [
    'reading files',
    `const read = () => loop.readFile(ROOT + 'package-lock.json', read);
    for (let i = 0; i < 20; i++) read();
    ready(); loop.run();`,
  ],
];

test.each(BUSY_WORKERS)('a worker can be terminated while %s', async (_, body) => {
  expect(await inWorker(body, 'worker.terminate()')).toEqual([1]);
});

test.each(BUSY_WORKERS)('the process can exit with a worker %s', async (_, body) => {
  expect(await inWorker(body, "print('exiting'); process.exit()")).toEqual(['exiting']);
});

test("a worker's loop sleeps as long as the main thread's, in one pass", async () => {
  const printed = await inWorker(
    `const idle = loop.idle().start(() => idle.stop());
    loop.timer().start(() => print('fired'), 400);
    print(loop.run('once'));
    print([loop.run('once'), loop.where().iteration, loop.metrics().idleTimeNs > 0]);
    loop.idle().start(() => {});`,
    '',
  );
  expect(printed).toEqual([true, 'fired', [false, 2, true], 0]);
});

test("a loop leaves Node's signal handlers alone", async () => {
  const printed = await child(`
    const wait = setInterval(() => {}, 1000);
    process.on('SIGUSR2', () => { print('handled'); clearInterval(wait); });
    new Loop().close();
    process.kill(process.pid, 'SIGUSR2');`);
  expect(printed).toEqual(['handled']);
});

test('workers that watch their own loops end cleanly, one after another', async () => {
  const printed = await inChild(`
    const { Worker, isMainThread } = require('node:worker_threads');
    const next = (left) => left && new Worker(__filename).on('exit', (code) => { print(code); next(left - 1); });
    if (isMainThread) next(3);
    else setImmediate(() => require(ROOT).host.onPhase(() => {}));`);
  expect(printed).toEqual([0, 0, 0]);
});
