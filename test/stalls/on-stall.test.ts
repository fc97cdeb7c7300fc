import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folder, inChild, PRELUDE, run, script, start } from '../support/child';
import { EXACT, throwsCode, uvscope } from '../support/library';
import { MAJOR, project } from '../support/programs';
import { busy } from './blockers';

const SETUP = `const { host } = require(ROOT);
  const wait = (ms) => new Promise((done) => setTimeout(done, ms));
  const names = [];
  const noting = (stall) => stall.site && names.push(stall.site.name);`;

const inThread = (body) =>
  `new (require('node:worker_threads').Worker)(${JSON.stringify(script(PRELUDE + body))});`;

test.runIf(EXACT)(
  'it gives the phase, iteration, start and length, before the loop sleeps',
  async () => {
    const [stalls, expected] = await inChild(`${SETUP}
    const [stalls, expected] = [[], []];
    host.onStall((stall) => stalls.push({ ...stall, heardNs: performance.now() * 1e6 }), { thresholdMs: 100 });
    function culprit() { expected.push({ ...host.where(), timeNs: performance.now() * 1e6 }); ${busy(250)} }
    (async () => {
      await wait(10); culprit(); await wait(300);
      setImmediate(culprit); await wait(600);
      fs.stat('.', culprit); await wait(600);
      require('node:net').connect('/nonexistent').on('error', culprit).on('close', culprit); await wait(900);
      print(stalls.filter(({ site }) => site?.name === 'culprit')); print(expected);
    })();`);
    const position = ({ phase, iteration }) => [phase, iteration];
    expect(stalls.map(({ phase }) => phase)).toEqual([
      'timers',
      'check',
      'poll',
      'pending',
      'close',
    ]);
    expect(stalls.map(position)).toEqual(expected.map(position));
    for (const [i, { timeNs, durationNs, heardNs }] of stalls.entries()) {
      expect(timeNs + durationNs).toBeGreaterThan(expected[i].timeNs + 248e6);
      expect(timeNs + durationNs).toBeLessThan(heardNs);
      if (expected[i + 1]) expect(heardNs).toBeLessThan(expected[i + 1].timeNs);
    }
  },
);

describe.each([
  ['the main thread', (body) => body],
  ['a worker', inThread],
])('on %s', (_, place) => {
  test('an idle server is not woken, and has no utilization', async () => {
    const [[utilization, iterations]] = await inChild(
      place(`${SETUP}
      host.onStall(noting);
      const server = require('node:net').createServer().listen(0, '127.0.0.1', async () => {
        await wait(200);
        const [from, { iteration }] = [performance.eventLoopUtilization(), host.where()];
        await wait(4000);
        print([performance.eventLoopUtilization(from).utilization, host.where().iteration - iteration]);
        server.close();
      });`),
    );
    expect(utilization).toBeLessThan(0.01);
    expect(iterations).toBeLessThan(10);
  });

  test.each([
    ['its last callback', 'setTimeout(culprit)'],
    ['process.exit()', 'setTimeout(() => { culprit(); process.exit(); })'],
    ['beforeExit', "process.once('beforeExit', culprit)"],
    ['a script that starts no loop', 'culprit()'],
  ])('it keeps nothing alive, and delivers the stall of %s', async (_, action) => {
    const printed = await inChild(
      place(`${SETUP} process.on('exit', () => print(names));
      host.onStall(noting, { thresholdMs: 150 }); function culprit() { ${busy(200)} } ${action};`),
    );
    expect(printed).toEqual([['culprit']]);
  });
});

test('it delivers the stall that ended in an uncaught exception', async () => {
  const { stdout, code } = await run([
    script(`${PRELUDE}${SETUP} host.onStall((stall) => print(stall.site?.name), { thresholdMs: 150 });
      setTimeout(function culprit() { ${busy(200)} throw new Error(); });`),
  ]);
  expect([stdout, code]).toEqual(['"culprit"\n', 1]);
});

test('no listener is reported, but what it lets run is', async () => {
  const printed = await inChild(`${SETUP}
    let heard;
    const options = { thresholdMs: 150 };
    host.onStall((stall) => { noting(stall); (function slowListener() { ${busy(300)} })(); heard?.(); }, options);
    const others = [];
    host.onStall(({ site }) => site && others.push(site.name), options);
    setTimeout(function first() { ${busy(200)} });
    new Promise((done) => { heard = done; }).then(function second() { ${busy(200)} });
    process.on('exit', () => print([names, others]));`);
  expect(printed).toEqual([
    [
      ['first', 'second'],
      ['first', 'second'],
    ],
  ]);
});

test("a listener's exception is uncaught, and the others still hear", async () => {
  const printed = await inChild(`${SETUP}
    process.on('uncaughtException', ({ message }) => names.push(message));
    host.onStall(({ site }) => { if (site) throw new Error('thrown'); }, { thresholdMs: 150 });
    host.onStall(noting, { thresholdMs: 150 });
    setTimeout(function culprit() { ${busy(200)} setTimeout(() => print(names.sort()), 10); });`);
  expect(printed).toEqual([['culprit', 'thrown']]);
});

test('it starts and stops any number of times, and leaves nothing behind', async () => {
  const [before, after, heard] = await inChild(`${SETUP}
    const census = () => [fs.readdirSync('/dev/fd').length, process.listenerCount('exit'),
      process.platform === 'linux' && fs.readdirSync('/proc/self/task').length];
    (async () => {
      host.onStall(noting).stop(); await wait(50); print(census());
      for (let i = 0; i < 20; i++) { const each = host.onStall(noting, { thresholdMs: 1e3 }); if (i % 2) await wait(1); each.stop(); each.stop(); }
      host.onStall(noting, { thresholdMs: 150 }); host.detach();
      (function unheard() { ${busy(200)} })(); await wait(50); print(census());
      const once = host.onStall((stall) => noting(stall) && once.stop(), { thresholdMs: 150 });
      for (let i = 0; i < 2; i++) { (function heard() { ${busy(200)} })(); await wait(10); }
      print(names);
    })();`);
  expect([after, heard]).toEqual([before, ['heard']]);
});

test('workers that are terminated in the middle of a stall do no harm', async () => {
  const worker = script(`${PRELUDE}${SETUP}
    host.onStall(noting, { thresholdMs: 2, context: new (require('node:async_hooks').AsyncLocalStorage)() });
    require('node:worker_threads').parentPort.postMessage(0);
    setImmediate(function again() { spin(Math.random() * 20); setImmediate(again); });`);
  const printed = await inChild(`(async () => {
    for (let i = 0; i < 8; i++) {
      const worker = new (require('node:worker_threads').Worker)(${JSON.stringify(worker)});
      await require('node:events').once(worker, 'message');
      await new Promise((done) => setTimeout(done, 10 * i));
      print(await worker.terminate());
    }
  })();`);
  expect(printed).toEqual(Array(8).fill(1));
});

test("a pool's worker reports its tasks, and not its waits for them", async () => {
  const options = project({
    'worker.js': `${PRELUDE}${SETUP}
      host.onStall((stall) => names.push([stall.site?.name, stall.durationNs < 900e6]), { thresholdMs: 150, stuckMs: 800 });
      module.exports = async function task(slow) { await 0; if (slow) ${busy(300)} return names; };`,
    'main.js': `(async () => {
      const pool = new (require('piscina').Piscina)({ filename: __dirname + '/worker.js', minThreads: 1, maxThreads: 1, idleTimeout: 1e5 });
      for (const slow of [false, true]) { await pool.run(slow); await new Promise((done) => setTimeout(done, 1200)); }
      console.log(JSON.stringify((await pool.run(false)).filter(([name]) => name)));
      await pool.destroy();
    })();`,
  });
  expect(await run(['main.js'], options)).toMatchObject({
    stdout: '[["task",true]]\n',
    stderr: '',
  });
});

describe('context', () => {
  const contextsOf = (body) =>
    inChild(`${SETUP}
      const context = new (require('node:async_hooks').AsyncLocalStorage)();
      const text = '[' + ' '.repeat(2e8) + '1]'; JSON.parse(text);
      host.onStall((stall) => stall.site?.name === 'culprit' && print(['context' in stall, stall.context ?? null]), { context, thresholdMs: 20 });
      setTimeout(() => { ${body} }, 20);`);
  const seen = (store) => [[true, MAJOR >= 24 ? store : null]];

  test.each([
    ['a loop', `context.run('a', function culprit() { ${busy(200)} });`],
    [
      'a promise job',
      `context.run('a', async function culprit() { await wait(1); ${busy(200)} });`,
    ],
    [
      'a native call',
      "context.run('a', function culprit() { JSON.parse(text); }); context.run('b', spin, 1);",
    ],
    [
      'the last call of an async handler',
      "context.run('a', async () => { await (async function culprit() { await 0; return JSON.parse(text); })(); spin(1); });",
    ],
  ])('is the store of %s, from Node 24', async (_, body) => {
    expect(await contextsOf(body)).toEqual(seen('a'));
  });

  test("is never the next job's, nor one of many", async () => {
    const [[, afterNative]] = await contextsOf(`
      context.run('a', async function culprit() { await 0; JSON.parse(text); });
      context.run('b', async () => { await 0; spin(1); });`);
    expect(['a', null]).toContain(afterNative);
    const many = `for (let i = 0; i < 100; i++) context.run(i, setImmediate, function culprit() { ${busy(5)} });`;
    expect(await contextsOf(many)).toEqual([[true, null]]);
  });
});

describe('stuckMs', () => {
  async function lineOf(source) {
    const { child, done, printed } = start([script(PRELUDE + source)]);
    await printed('\n');
    await new Promise((resolve) => setTimeout(resolve, 700));
    child.kill('SIGKILL');
    const lines = (await done).stderr.trim().split('\n');
    expect(lines).toHaveLength(1);
    return { ...JSON.parse(lines[0]), isOwn: JSON.parse(lines[0]).pid === child.pid };
  }
  const stuckIn = (body) =>
    `require(ROOT).host.onStall(() => {}, { stuckMs: 300 });\nsetImmediate(function culprit() {\n${body} });`;

  test.each([
    [0, (body) => body],
    [1, inThread],
  ])('writes one line while a loop of thread %i never returns', async (threadId, place) => {
    const line = await lineOf(place(stuckIn('for (;;);')));
    expect(line).toMatchObject({ isOwn: true, threadId, phase: 'check', stuck: true });
    expect(line.durationNs).toBeGreaterThanOrEqual(300e6);
    expect(line.frames[0]).toEqual({
      name: 'culprit',
      file: expect.stringMatching(/script.cjs$/),
      line: 8,
    });
  });

  test('has no frames in a native call', async () => {
    const line = await lineOf(
      stuckIn("require('node:crypto').pbkdf2Sync('p', 's', 1e9, 32, 'sha256');"),
    );
    expect(line).toMatchObject({ phase: 'check', frames: [] });
  });
});

test('a suspension is not a stall', async () => {
  const { child, done, printed } = start([
    script(`${PRELUDE}${SETUP} host.onStall(({ durationNs }) => print(durationNs), { thresholdMs: 900 });
      const timer = setInterval(spin, 1, 20); process.on('SIGUSR2', () => clearInterval(timer)); setTimeout(print, 50, 'ready');`),
  ]);
  await printed('ready');
  for (const [signal, ms] of [
    ['SIGSTOP', 1500],
    ['SIGCONT', 200],
    ['SIGUSR2', 0],
  ]) {
    child.kill(signal);
    await new Promise((resolve) => setTimeout(resolve, ms));
  }
  expect(await done).toMatchObject({ stdout: '"ready"\n', code: 0 });
});

test("it lives beside --cpu-prof, --inspect and the inspector's profiler", async () => {
  const cwd = folder();
  const path = script(`${PRELUDE}${SETUP}
    const session = new (require('node:inspector').Session)(); session.connect();
    session.post('Profiler.enable'); session.post('Profiler.start');
    const watching = host.onStall(noting, { thresholdMs: 150 });
    (async () => {
      await wait(10); (function first() { ${busy(200)} })(); await wait(10);
      session.post('Profiler.stop', (_, { profile }) => print(profile.nodes.some((node) => node.callFrame.functionName === 'first')));
      await wait(10); (function second() { ${busy(200)} })(); await wait(10);
      watching.stop(); (function third() { ${busy(200)} })(); print(names);
    })();`);
  const flags = ['--cpu-prof', '--cpu-prof-name=cpu.json', '--inspect=127.0.0.1:0'];
  expect(await run([...flags, path], { cwd })).toMatchObject({
    stdout: 'true\n["first","second"]\n',
    code: 0,
  });
  expect(readFileSync(join(cwd, 'cpu.json'), 'utf8')).toMatch(
    /^(?=.*"first")(?=.*"second")(?=.*"third")/,
  );
});

test('a soak leaves memory level', async () => {
  const [early, late] = await inChild(
    `${SETUP}
    const context = new (require('node:async_hooks').AsyncLocalStorage)();
    let count = 0;
    host.onStall(() => count++, { thresholdMs: 1, context });
    const until = async (stalls) => {
      while (count < stalls) await context.run(Buffer.alloc(1e4), () => new Promise((done) => setImmediate(() => done(spin(1.1)))));
      gc(); await wait(10); gc();
      const { heapUsed, external } = process.memoryUsage();
      print(heapUsed + external);
    };
    until(500).then(() => until(2500));`,
    { flags: ['--expose-gc'] },
  );
  expect(late - early).toBeLessThan(1e6);
});

test.each([
  ['ERR_UVSCOPE_INVALID_ARG_TYPE', [1]],
  ['ERR_UVSCOPE_INVALID_ARG_TYPE', [() => {}, null]],
  ['ERR_UVSCOPE_INVALID_ARG_TYPE', [() => {}, { thresholdMs: '50' }]],
  ['ERR_UVSCOPE_INVALID_ARG_TYPE', [() => {}, { context: {} }]],
  ['ERR_UVSCOPE_OUT_OF_RANGE', [() => {}, { thresholdMs: 0 }]],
  ['ERR_UVSCOPE_OUT_OF_RANGE', [() => {}, { stuckMs: Number.NaN }]],
])('misuse throws %s', (code, args) => throwsCode(() => uvscope.host.onStall(...args), code));
