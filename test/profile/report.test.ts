import { expect, test } from 'vitest';
import { busy, stallIn } from '../stalls/blockers';
import { cli, cliJson, folder, script, startCli } from '../support/child';
import { uvscope } from '../support/library';
import { project } from '../support/programs';

const flat = (text) => text.replaceAll('\n', ' ');

test("stalls in a dependency are grouped by the user's own function, and the dependency is folded", async () => {
  const options = project({
    'app.js': `const app = require('express')();
      const slow = (ms) => ({ toJSON: require('node:vm').runInThisContext(\`() => { for (const end = Date.now() + \${ms}; Date.now() < end; ); }\`, '/node_modules/slow/a.js') });
      app.get('/admin', function adminExport(_, response) { response.json(slow(400)); });
      app.get('/cart', function cart(_, response) { response.json(slow(200)); });
      const server = app.listen(0, '127.0.0.1', async () => {
        for (const path of ['admin', 'cart', 'cart', 'cart']) await new Promise((done) =>
          require('node:http').get({ host: '127.0.0.1', port: server.address().port, path: '/' + path, agent: false }, (r) => r.resume().on('end', done)));
        server.close();
      });`,
  });
  const { json, stdout } = await cliJson(['profile', '-t', '150', 'app.js'], options);
  const named = json.groups.filter(({ site }) => site && site.name !== '(anonymous)');
  const rows = named.map(({ site, count, longest }) => [
    site.name,
    count,
    json.stalls[longest].site.name,
  ]);
  expect(rows.sort()).toEqual([
    ['adminExport', 1, 'adminExport'],
    ['cart', 3, 'cart'],
  ]);
  expect(stdout).toContain('the longest of 3 stalls in cart');
  expect(stdout).toMatch(/\[slow\].*\n.*\[express\].*\n.* adminExport +app.js:3/);
});

test('a cap on instances drops no group', async () => {
  const names = Array.from({ length: 14 }, (_, i) => `rare${i}`);
  const { json, stdout } = await cliJson([
    'profile',
    '-t',
    '10',
    script(`const queue = [...Array(110).fill(function frequent() { ${busy(40)} }), ${names.map((name) => `\nfunction ${name}() { ${busy(30)} }`)}];
      const timer = setInterval(() => (queue.shift() ?? (() => clearInterval(timer)))(), 1);`),
  ]);
  expect(json.groups.reduce((sum, { count }) => sum + count, 0)).toBe(json.stallCount);
  expect(json.groups.filter(({ site }) => site?.name === 'frequent')).toHaveLength(1);
  for (const name of names) {
    expect(stallIn(json.stalls, name), name).toBeDefined();
    expect(stdout).toMatch(new RegExp(`\\b${name}\\b`));
  }
});

test('start-up is reported apart, and is in no phase', async () => {
  const cwd = folder({
    'slow.mjs': busy(900),
    'main.mjs': "import './slow.mjs'; setTimeout(() => {}, 50);",
  });
  const { json, stdout, code } = await cliJson(
    ['profile', '-t', '500', '--budget', 'poll.max=500', 'main.mjs'],
    { cwd },
  );
  expect([code, json.stalls, json.startupNs > 899e6]).toEqual([0, [], true]);
  expect(stdout).toMatch(/Start-up took.*The gate passed/s);
});

test.each([
  [
    'a poll by setImmediate',
    'let ready; setTimeout(() => { ready = true; }, 600); (function culprit() { if (!ready) setImmediate(culprit); })();',
  ],
  [
    'a handler whose own write fails',
    `process.on('uncaughtException', function culprit(error) { process.stderr.write(error.stack); });
    process.stderr.write('alive');
    let passes = 0; setInterval(() => ++passes === 150 && process.exit(), 5);`,
  ],
  [
    'a poll whose every look is slow',
    `let looks = 0; setImmediate(function culprit() { ${busy(25)} if (++looks < 30) setImmediate(culprit); });`,
  ],
])('a spin has its function: %s', async (_, source) => {
  const json = `${folder()}/out.json`;
  const { child, done } = startCli(['profile', '-t', '300', '--json', json, script(source)]);
  child.stderr.destroy();
  const { stdout } = await done;
  const { spinning } = (await import(json)).default;
  expect([spinning.site.name, spinning.frames[0].name]).toEqual(['culprit', 'culprit']);
  expect(flat(stdout)).toContain('It kept calling culprit');
});

test.each([
  ['a few slow passes', '5000', 10, 70],
  ['stalls in a row', '20', 30, 25],
])('%s are not a spin', async (_, threshold, count, ms) => {
  const path = script(
    `let n = 0; setImmediate(function chunk() { ${busy(ms)} if (++n < ${count}) setImmediate(chunk); });`,
  );
  const { json } = await cliJson(['profile', '-t', threshold, path]);
  expect([json.iterations >= count, json.spinning]).toEqual([true, null]);
});

test('it says when jobs waited for the pool, even if they still do', async () => {
  const path = script(
    "for (let i = 0; i < 9; i++) require('node:crypto').pbkdf2('p', 's', 1e9, 32, 'sha256', () => {});",
  );
  const { json, stdout } = await cliJson(['profile', '-d', '1s', path]);
  expect(json.poolWait.maxNs).toBeGreaterThan(300e6);
  expect(flat(stdout)).toMatch(/Jobs waited up to .* for a pool thread.*UV_THREADPOOL_SIZE/);
});

test('a thread that is blocked in a native call has its function, once, after the earlier ones', async () => {
  const path =
    script(`process.on('SIGTERM', () => setTimeout(process.exit, 300)); setInterval(() => {}, 50);
    setTimeout(function earlier() { ${busy(300)} setTimeout(deploy, 20); });
    function deploy() { require('node:child_process').spawnSync('sh', ['-c', 'trap "" TERM; sleep 5']); }`);
  const { json, stdout } = await cliJson(['profile', '-t', '200', '-d', '2s', path]);
  const named = json.stalls.filter(({ site }) => site).map(({ site, stuck }) => [site.name, stuck]);
  expect(named).toEqual([
    ['deploy', true],
    ['earlier', false],
  ]);
  expect(stdout).not.toContain('died without warning');
});

test('every stall that ended before a sudden death is there, with its figures', async () => {
  const { stalls, phases, complete } = await uvscope.profile(
    script(
      `setTimeout(function culprit() { ${busy(200)} setTimeout(() => process.kill(process.pid, 'SIGKILL'), 5); });`,
    ),
  );
  expect([complete, stallIn(stalls, 'culprit').stuck, phases.timers.maxNs > 198e6]).toEqual([
    false,
    false,
    true,
  ]);
});

const BLOCKS = `setImmediate(() => { ${busy(600)} });`;
const QUIET = 'setTimeout(() => {}, 10);';
const IN_WORKER = `new (require('node:worker_threads').Worker)(${JSON.stringify(BLOCKS)}, { eval: true });`;

test.each([
  ['--fail-on-stall -t 500', QUIET, 0, []],
  ['--fail-on-stall -t 500', 'process.exitCode = 3', 3, []],
  ['--fail-on-stall -t 500', BLOCKS, 1, [{ kind: 'stalls', count: 1 }]],
  ['--fail-on-stall -t 500', IN_WORKER, 1, [{ kind: 'stalls', count: 1 }]],
  [
    '--budget check.p99=500ms,delay.p99=1m',
    BLOCKS,
    1,
    [{ figure: 'check.p99', limitNs: 500e6, threadId: 0 }],
  ],
  ['--budget delay.p99=0.5s --budget poll.max=1m', BLOCKS, 1, [{ figure: 'delay.p99' }]],
  ['--budget check.max=500', IN_WORKER, 1, [{ figure: 'check.max', threadId: 1 }]],
  ['--budget check.max=1m', BLOCKS, 0, []],
  ['--budget poll.p99=1m -d 1s', 'for (;;);', 1, [{ kind: 'stuck' }]],
  ['--fail-on-stall -t 1m -d 1s', 'for (;;);', 1, [{ kind: 'stuck' }]],
  ['--fail-on-stall -t 1m', "process.kill(process.pid, 'SIGKILL')", 1, [{ kind: 'incomplete' }]],
  [
    '--fail-on-stall -t 1m',
    "require('node:child_process').spawn('env', ['-i', process.execPath, '-e', 'setTimeout(() => {}, 2500)'])",
    1,
    [{ kind: 'unwatched', count: 1 }],
  ],
])('profile %s of %s exits with %i', async (flags, source, status, breaches) => {
  const { json, code, stdout } = await cliJson(['profile', ...flags.split(' '), script(source)]);
  expect(json.breaches).toMatchObject(breaches);
  expect([
    code,
    stdout.includes(breaches.length > 0 ? 'The gate failed' : 'The gate passed'),
  ]).toEqual([status, true]);
});

test("a gate fails if no Node ran, and passes a pool's idle worker", async () => {
  expect((await cli(['profile', '--fail-on-stall', 'true'])).code).toBe(1);
  const options = project({
    'task.js': 'module.exports = () => 1;',
    'app.js':
      "new (require('piscina').Piscina)({ filename: __dirname + '/task.js', maxThreads: 1 }).run(); setInterval(() => {}, 1e3);",
  });
  const { done } = startCli(
    ['profile', '-d', '3s', '-t', '1s', '--fail-on-stall', '--budget', 'poll.max=1s', 'app.js'],
    options,
  );
  expect(await done).toMatchObject({ code: 0, stdout: expect.stringContaining('The gate passed') });
});

test.each([
  ['poll', 'a figure and a time'],
  ['poll.p99=fast', 'Expected a time'],
  ['pending.p99=1ms', 'one of timers'],
])('--budget %s is refused before the run', async (budget, message) => {
  const ended = await cli(['profile', '--budget', budget, script("console.log('ran')")]);
  expect(ended).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});
