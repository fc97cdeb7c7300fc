import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, cli, cliJson, folder, ROOT, run, script, startCli } from '../support/child';
import { uvscope } from '../support/library';
import { blocker, culprits, MAJOR, texts } from '../support/programs';

const SETUP = `const processes = require('node:child_process');
  const { Worker, SHARE_ENV } = require('node:worker_threads');
  const [node, child, inherit] = [process.execPath, __dirname + '/child.js', { stdio: 'inherit' }];`;

function family(parent, child) {
  return join(folder({ 'parent.js': SETUP + parent, 'child.js': child }), 'parent.js');
}

test.each([
  'processes.fork(child)',
  'processes.spawn(node, [child], { ...inherit, env: {} })',
  "processes.spawnSync(node, [child], { ...inherit, env: { NODE_OPTIONS: '--no-warnings' } })",
  "processes.execSync(JSON.stringify(node) + ' ' + child, inherit)",
  'processes.execFileSync(node, [child], inherit)',
  'new Worker(child)',
  'new Worker(child, { env: { A: 1 } })',
  "new Worker(child, { execArgv: ['--no-warnings'], env: SHARE_ENV })",
  "new (class extends Worker {})(require('node:url').pathToFileURL(child), { execArgv: [] })",
  "new Worker('new (require(`node:worker_threads`).Worker)(' + JSON.stringify(child) + ')', { eval: true })",
])('an agent follows %s, which sees what it would have', async (start) => {
  const path = family(
    start,
    `const names = Object.keys(process.env).filter((name) => !/^_$|COLOR/.test(name)).sort();
    setImmediate(() => console.log(JSON.stringify([process.execArgv, names, process.env.NODE_OPTIONS])));
    setTimeout(() => process.nextTick(console.error, 'later'), 100);`,
  );
  const { lines, threads, unwatched } = await uvscope.trace(path, { children: true });
  const { pid, threadId, script } = threads.at(-1);
  expect([script, unwatched]).toEqual([join(path, '../child.js'), []]);
  expect(lines.sort((a, b) => a.stream.localeCompare(b.stream))).toMatchObject([
    { text: 'later', phase: 'timers', via: 'tick', pid, threadId, stream: 'stderr' },
    { text: (await run([path])).stdout.trim(), phase: 'check', pid, threadId },
  ]);
});

test('an ES module is followed too', async () => {
  const path = script(
    `import { execFileSync } from 'node:child_process';
    import { Worker } from 'node:worker_threads';
    execFileSync(process.execPath, ['-e', ''], { env: {} });
    new Worker('', { eval: true, execArgv: [] });`,
    'a.mjs',
  );
  expect((await uvscope.profile(path)).threads).toHaveLength(3);
});

test("a child's output that its parent takes is left as it is, and its phases are still seen", async () => {
  const path = family(
    `console.log(JSON.stringify(String(processes.execFileSync(node, [child], { stdio: 'pipe' }))));
    new Worker(child, { stdout: true }).stdout.on('data', (data) => console.log('[' + String(data).trim() + ']'));`,
    "setImmediate(() => console.log('mine'))",
  );
  const result = await uvscope.trace(path, { children: true, phases: true });
  expect(result.lines).toMatchObject([
    { text: '"mine\\n"', pid: result.pid, threadId: 0 },
    { text: '[mine]', pid: result.pid, threadId: 0 },
  ]);
  const inChild = result.entries.filter(({ pid }) => pid === result.threads[1].pid);
  expect(inChild.map(({ phase }) => phase)).toContain('check');
});

test('long and partial lines of several processes are not mixed, and rows name their thread', async () => {
  const path = family(
    "for (const letter of 'abc') processes.fork(child, [letter])",
    `const letter = process.argv[2];
    let left = 20;
    const timer = setInterval(() => {
      process.stdout.write(letter.repeat(9000));
      setImmediate(console.log, letter);
      if (--left === 0) clearInterval(timer);
    }, 2);`,
  );
  const { json, stdout } = await cliJson(['trace', '--children', path]);
  const pure = json.lines.filter(({ text }) => /^(a+|b+|c+)$/.test(text));
  expect([json.lines.length, pure.length]).toEqual([60, 60]);
  for (const { pid, text } of json.lines)
    expect(stdout).toMatch(new RegExp(`${pid} +│ ${text[0]}`));
});

test('trace of a script stays in it unless asked, and profile follows unless asked not to', async () => {
  const path = family('processes.fork(child)', `console.log('child'); ${blocker('inChild')}`);
  expect((await uvscope.trace(path)).lines).toMatchObject([{ phase: 'unknown', pid: null }]);
  expect(culprits(await uvscope.profile(path, { stdout: 'ignore' }))).toContain('inChild');
  const { json, stdout } = await cliJson(['profile', '--no-children', '-t', '250', path]);
  expect(json.threads).toHaveLength(1);
  expect(stdout).toMatch(/No stalls.* in what was watched.*were not watched/s);
});

test.each([
  ['a worker that is terminated', 'const it = new Worker(child)', 'it.terminate()'],
  ['a worker at exit', 'const it = new Worker(child)', 'process.exit()'],
  ['a child that its parent signals', 'const it = processes.fork(child)', 'it.kill()'],
])('%s while it is stuck still names its function', async (_, start, end) => {
  const path = family(
    `${start}; it.once('message', () => setTimeout(() => ${end}, 400));`,
    `setTimeout(function culprit() {
      (require('node:worker_threads').parentPort?.postMessage(1), process.send?.(1));
      for (;;);
    }, 20);`,
  );
  const result = await uvscope.profile(path, { thresholdMs: 300 });
  expect(culprits(result)).toContain('culprit');
  expect(result.threads.map(({ complete }) => complete)).toEqual([true, true]);
});

const OLD_NODE = process.env.UVSCOPE_TEST_OLD_NODE;
const PERMISSION = MAJOR >= 22 ? '--permission' : '--experimental-permission';

test.each([
  ["processes.spawn(node, ['--no-addons', child], inherit)", /--no-addons/],
  ["processes.spawn('env', ['-i', node, child, 'stay'], inherit)", /environment, was replaced/],
  ...(MAJOR >= 20
    ? [
        [
          `processes.spawnSync(node, ['${PERMISSION}', '--allow-fs-read=' + child, child], inherit)`,
          /permission/,
        ],
      ]
    : []),
  ...(OLD_NODE ? [[`processes.spawn('${OLD_NODE}', [child], inherit)`, /too old/]] : []),
])('%s still runs, and is listed as unwatched', async (start, reason) => {
  const path = family(
    start,
    'console.log(process.pid); if (process.argv[2]) setTimeout(Object, 2000);',
  );
  const { json, stdout } = await cliJson(['profile', '-t', '10s', path]);
  const pid = Number.parseInt(stdout, 10);
  expect(json.unwatched).toEqual([{ pid, reason: expect.stringMatching(reason) }]);
  expect(stdout).toMatch(new RegExp(`in what was watched.*Process ${pid} was not watched`, 's'));
});

test('so is each brief one that a program starts after a calm', async () => {
  const path = family(
    `const wait = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    for (const ms of [600, 200, 300]) wait(ms), processes.spawnSync('env', ['-i', node, child], inherit);`,
    'console.log(process.pid); setTimeout(Object, 300);',
  );
  const { json, stdout } = await cliJson(['profile', '-t', '10s', path]);
  expect(json.unwatched.map(({ pid }) => String(pid))).toEqual(stdout.split('\n').slice(0, 3));
});

test('a hundred short-lived children are all watched, in a small heap and few descriptors', async () => {
  const path = family(
    `let left = 100;
    const next = () => left-- > 0 && processes.fork(child).on('exit', next);
    next(); next(); next();`,
    'setImmediate(() => {})',
  );
  const line = 'ulimit -n 64; exec "$@"';
  const args = [process.execPath, '--max-old-space-size=32', CLI, 'profile', '--json', '-', path];
  const { stdout } = await run(['-c', line, 'sh', ...args], { command: 'sh' });
  const { threads, unwatched } = JSON.parse(stdout);
  expect([threads.filter(({ complete }) => complete).length, unwatched]).toEqual([101, []]);
});

test("the channel is in a folder that is its user's alone, and is gone afterwards", async () => {
  const TMPDIR = folder();
  const path = script("console.log('ready'); setInterval(() => {}, 1000);");
  const { child, done, printed } = startCli(['profile', path], { env: { TMPDIR } });
  await printed('ready');
  expect(readdirSync(TMPDIR).map((name) => statSync(join(TMPDIR, name)).mode & 0o777)).toEqual([
    0o700,
  ]);
  child.kill('SIGINT');
  await done;
  expect(readdirSync(TMPDIR)).toEqual([]);
});

test('a TMPDIR that is too long for a socket still works, and one that is missing is named', async () => {
  const long = join(folder({ [`${'x'.repeat(120)}/file`]: '' }), 'x'.repeat(120));
  const traced = (TMPDIR) => cli(['trace', script('console.log(1)')], { env: { TMPDIR } });
  expect((await traced(long)).stdout).toMatch(/main.*1/);
  expect(await traced('/no/such')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/TMPDIR/),
  });
});

test('a child that outlives the run goes on starting Nodes of its own', async () => {
  const path = family(
    "processes.spawn(node, [child], { detached: true, stdio: 'ignore' }).unref(); setTimeout(() => {}, 1000)",
    `const fs = require('node:fs');
    const timer = setInterval(() => {
      if (!fs.existsSync(__dirname + '/go')) return;
      clearInterval(timer);
      require('node:child_process').execFileSync(process.execPath, ['-e', 'fs.mkdirSync(process.argv[1])', __dirname + '/done']);
    }, 20);
    setTimeout(process.exit, 60_000).unref();`,
  );
  await uvscope.profile(path);
  await run(['-e', 'fs.mkdirSync(process.argv[1])', join(path, '../go')]);
  await expect.poll(() => readdirSync(join(path, '..')), { timeout: 30_000 }).toContain('done');
});

const PAIR =
  "setTimeout(() => console.log('timer'), 0); setImmediate(() => console.log('immediate'));";

test('runs nest, and each keeps its own settings', async () => {
  const path = family(
    `require(${JSON.stringify(ROOT)}).trace(child).then(({ lines }) => console.log(lines.map((line) => line.phase).join()))`,
    PAIR,
  );
  for (const [force, phases] of Object.entries({
    timer: 'timers,check',
    immediate: 'check,timers',
  })) {
    const { results } = await uvscope.race(path, { force, children: true, trials: 3 });
    expect(results[0].outcomes).toMatchObject([{ stdout: `${phases}\n`, exitCode: 0 }]);
  }
  const traced = await uvscope.trace(path, { children: true });
  expect([traced.threads.length, texts(traced)]).toEqual([2, [expect.stringMatching(/^\w+,\w+$/)]]);
});

test('a preload of NODE_OPTIONS that prints is traced, and disturbs no measurement', async () => {
  const env = {
    NODE_OPTIONS: `--require ${script("process.argv[1].includes('cli') || console.log('preloaded')")}`,
  };
  const { json } = await cliJson(['trace', script('console.log(process.env.NODE_OPTIONS)')], {
    env,
  });
  expect(json.lines).toMatchObject([
    { text: 'preloaded', phase: 'main' },
    { text: env.NODE_OPTIONS, phase: 'main' },
  ]);
  expect(
    (await cliJson(['sweep', '-n', '5', '--gap', '1100us'], { env })).json.points,
  ).toMatchObject([{ gapUs: 1100, timerFirst: 5 }]);
  const { claims } = (await cliJson(['verify'], { env })).json;
  expect([claims.length, JSON.stringify(claims).includes('preloaded')]).toEqual([24, false]);
});

test('a Node that is left starting in the background is not passed over in silence', async () => {
  const line = `${JSON.stringify(process.execPath)} -e 'setTimeout(Object, 1000)' >/dev/null 2>&1 &
    until [ "$(cat /proc/$!/comm)" != sh ]; do :; done`;
  const { threads, unwatched } = await uvscope.profile('sh', { args: ['-c', line] });
  expect(threads.length + unwatched.length).toBe(1);
});
