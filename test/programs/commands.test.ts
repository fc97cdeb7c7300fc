// Real launchers and runners, as people start their programs.
import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson, folder, ROOT, run } from '../support/child';
import { blocker, culprits, MAJOR, project, texts } from '../support/programs';

const CLUSTER = `const cluster = require('node:cluster');
  const { Worker, isMainThread } = require('node:worker_threads');
  if (!isMainThread) { ${blocker('inThread')} }
  else if (cluster.isPrimary) { cluster.fork(); cluster.fork(); ${blocker('inPrimary')} }
  else { new Worker(__filename).on('exit', () => cluster.worker.disconnect()); ${blocker('inWorker')} }`;

test('profile npm start names a blocker in each of the five threads of a cluster', async () => {
  const options = project({ 'server.js': CLUSTER }, { start: 'node server.js' });
  const { json, stdout, code } = await cliJson(['profile', '-t', '200', 'npm', 'start'], options);
  const [npm, ...threads] = json.threads;
  expect([code, npm.launcher, json.pid, json.unwatched]).toEqual([0, true, threads[0].pid, []]);
  expect([json.phases, json.node]).toEqual([threads[0].phases, process.versions.node]);
  expect(threads).toHaveLength(5);
  for (const { pid, threadId, script, launcher } of threads) {
    const name = threadId > 0 ? 'inThread' : pid === json.pid ? 'inPrimary' : 'inWorker';
    const stalls = json.stalls.filter((stall) => stall.pid === pid && stall.threadId === threadId);
    expect([basename(script), launcher, culprits({ stalls })]).toEqual([
      'server.js',
      false,
      expect.arrayContaining([name]),
    ]);
    const place = `process ${pid}${threadId > 0 ? `, thread ${threadId}` : ''}`;
    expect(stdout).toMatch(
      new RegExp(`in ${place} \\(server.js\\)\n.*${name}|in ${name}, .* also in ${place} `),
    );
  }
});

const APP = "setImmediate(() => console.log('hello'));";

test.each([
  ['npm start', 'node app.js'],
  ['yarn start', 'node app.js'],
  ['npm start', 'NODE_OPTIONS="--no-warnings" node app.js'],
  ['npm start', 'export NODE_OPTIONS=--no-warnings; sh -c "node app.js"'],
  ['--no-children npm start', 'node app.js'],
  ['npx tsx app.js', ''],
])('trace %s (%s) is as quiet as that of the script alone', async (line, start) => {
  const options = project({ 'app.js': APP }, { start });
  const { json, stdout } = await cliJson(['trace', '--phases', ...line.split(' ')], options);
  const hello = json.lines.find(({ text }) => text === 'hello');
  expect(hello).toMatchObject({ phase: 'check', via: 'callback', pid: json.pid, threadId: 0 });
  expect(json.threads.find(({ launcher }) => !launcher).script).toBe(join(options.cwd, 'app.js'));
  expect([json.threads[0].launcher, json.unwatched]).toEqual([true, []]);
  expect(json.entries.filter(({ pid }) => pid === json.threads[0].pid)).toEqual([]);
  if (start) expect(stdout).toMatch(/check {4}callback {2}│ hello\n/);
});

test("a shell's own NODE_OPTIONS and PATH reach the program as they were", async () => {
  const files = { 'app.js': 'console.log(process.env.NODE_OPTIONS, process.env.PATH)' };
  const options = project(files, { start: 'NODE_OPTIONS=--no-warnings node app.js' });
  const plain = await run(['start'], { command: 'npm', ...options });
  const { json } = await cliJson(['trace', 'npm', 'start'], options);
  expect(texts(json).at(-1)).toBe(plain.stdout.trimEnd().split('\n').at(-1));
});

const TYPED = `const ms: number = 300;
  setTimeout(function typed(): void { for (const end = Date.now() + ms; Date.now() < end; ); console.log(process.env.SET, process.title); }, 50);`;

test('profile tsx app.ts', async () => {
  const { json } = await cliJson(['profile', 'tsx', 'app.ts'], project({ 'app.ts': TYPED }));
  expect([json.threads[0].launcher, culprits(json)]).toEqual([
    true,
    expect.arrayContaining(['typed']),
  ]);
});

test.runIf(MAJOR >= 20)(
  'node --import tsx --env-file keeps the NODE_OPTIONS of that file',
  async () => {
    const options = project({
      'app.ts': TYPED,
      '.env': 'SET=yes\nNODE_OPTIONS=--title=from-file\n',
    });
    const line = 'trace node --import tsx --env-file=.env app.ts';
    const { json } = await cliJson(line.split(' '), options);
    const plain = await run(line.split(' ').slice(2), options);
    expect(json.lines.find(({ text }) => text.startsWith('yes'))).toMatchObject({
      text: plain.stdout.trim(),
      phase: 'timers',
    });
  },
);

test.runIf(MAJOR >= 20)(
  "a pool's worker is named for its tasks, and not for its waits",
  async () => {
    const options = project({
      'pool.js': `module.exports = function resize() { for (const end = Date.now() + 400; Date.now() < end; ); };
      if (require('node:worker_threads').isMainThread) {
        const pool = new (require('piscina').Piscina)({ filename: __filename, minThreads: 1, maxThreads: 1 });
        const pause = () => new Promise((resolve) => setTimeout(resolve, 1000));
        pool.run().then(pause).then(() => pool.run()).then(pause);
      }`,
    });
    const { json } = await cliJson(['profile', '-t', '300', 'pool.js'], options);
    const stalls = json.stalls.filter((stall) =>
      stall.frames.some(({ name }) => /resize|Wait/.test(name)),
    );
    expect(stalls).toMatchObject(
      Array(2).fill({ threadId: 1, stuck: false, frames: expect.anything() }),
    );
    expect(culprits({ stalls })).toEqual(['resize', 'resize']);
  },
);

const JEST_FILE = `test('hears', async () => {
  const { host } = require(${JSON.stringify(ROOT)});
  const heard = [];
  host.onPhase(({ phase }) => heard.push(phase));
  for (let i = 0; i < 3; i++) await new Promise(setImmediate);
  expect(heard.filter((phase) => phase === 'poll').length).toBeGreaterThanOrEqual(2);
  await new Promise((resolve) => { ${blocker('inTest')} setTimeout(resolve, 30); });
}, 60_000);`;

test.each(['-i', '--maxWorkers=2'])(
  'two Jest files (%s) both hear, and are profiled',
  async (flag) => {
    const files = { 'a.test.js': JEST_FILE, 'b.test.js': JEST_FILE };
    const options = project({
      ...files,
      'jest.config.json': '{ "transform": {}, "cache": false }',
    });
    const { json, code } = await cliJson(['profile', 'npx', 'jest', flag], options);
    const planted = json.stalls.filter(({ frames }) =>
      frames.some(({ name }) => name === 'inTest'),
    );
    expect([code, planted.length]).toEqual([0, 2]);
  },
);

test.runIf(MAJOR >= 20)('race forces the order inside npx vitest run', async () => {
  const options = project({
    'a.test.mjs': `import { setImmediate, setTimeout } from 'node:timers/promises';
      import { expect, test } from 'vitest';
      test('order', async () => {
        await setImmediate();
        expect(await Promise.race([setTimeout(0, 'timer'), setImmediate('immediate')])).toBe('immediate');
      });`,
  });
  for (const [side, exitCode] of Object.entries({ timer: 1, immediate: 0 })) {
    const line = `race -n 1 --timeout 60 --by exit-code --force ${side} npx vitest run`;
    const { json } = await cliJson(line.split(' '), options);
    expect(json.results[0].outcomes).toMatchObject([{ exitCode }]);
  }
});

test('an installed command is a launcher if it only hands over, and not if it goes on working', async () => {
  const start =
    "require('node:child_process').spawn(process.execPath, ['app.js'], { stdio: 'inherit' })";
  const cwd = folder({
    'app.js': blocker('inApp'),
    'node_modules/runner/cli.js': `${start}`,
    'node_modules/server/cli.js': `${start}.on('exit', () => { ${blocker('inServer')} })`,
  });
  const profile = async (name) =>
    (await cliJson(['profile', '-t', '200', `node_modules/${name}/cli.js`], { cwd })).json;
  const [runner, server] = [await profile('runner'), await profile('server')];
  expect([runner.threads.map(({ launcher }) => launcher), runner.pid]).toEqual([
    [true, false],
    runner.threads[1].pid,
  ]);
  expect([server.pid, culprits(server).sort()]).toEqual([
    server.threads[0].pid,
    ['inApp', 'inServer'],
  ]);
});

test('--node is the Node of a command, and of those that it starts', async () => {
  const node = process.env.UVSCOPE_INSTALLED_NODE;
  const version = (await run(['-p', 'process.version'], { command: node })).stdout.trim();
  for (const command of [['node'], ['env', 'node']]) {
    const args = ['trace', '--node', node, ...command, '-p', 'process.version'];
    const { json } = await cliJson(args, project({}));
    expect([texts(json), `v${json.node}`]).toEqual([[version], version]);
  }
});

test('a script wins over a command of its name, and a shell script is a command', async () => {
  const options = project({
    'echo.js': "console.log('script')",
    start: '#!/bin/sh\nnode echo.js\n',
  });
  chmodSync(join(options.cwd, 'start'), 0o755);
  for (const name of ['echo', './start']) {
    const { json } = await cliJson(['trace', name, 'command'], options);
    expect(json.lines).toMatchObject([{ text: 'script', phase: 'main' }]);
  }
});

test.each([
  [['trace'], /'sh' started no Node/, 3],
  [['profile'], /nothing can be said of stalls.*'sh' started no Node/s, 3],
  [['race', '-n', '2'], /'sh' was not seen to start any Node/, 0],
  [['race', '-n', '2', '--explore'], /'sh' was not seen to start any Node/, 0],
])('%s says so of a command that starts no Node', async (args, said, code) => {
  expect(await cli([...args, 'sh', '-c', 'exit 3'])).toMatchObject({
    stdout: expect.stringMatching(said),
    code,
  });
});

test('a plain race sees the Node that a command starts, with no agent in it', async () => {
  const line =
    'node -p "process.listenerCount(\'beforeExit\') + (process.env.NODE_OPTIONS ?? 0)"; sleep 0';
  const { json } = await cliJson(['race', '-n', '5', 'sh', '-c', line], project({}));
  expect(json.results).toMatchObject([{ startedNode: true, outcomes: [{ stdout: '0\n' }] }]);
});

test.each([
  ['nothing-here', /or a command of that name on PATH. Give the path of a script/],
  ['npm start', /as separate words/],
  ['local-tool', /try npx local-tool/],
])("'%s' gets one line with the next step", async (name, step) => {
  const cwd = folder();
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  symlinkSync('/bin/true', join(cwd, 'node_modules/.bin/local-tool'));
  const { stderr, code } = await cli(['profile', name], { cwd });
  expect([stderr.split('\n'), code]).toEqual([[expect.stringMatching(step), ''], 2]);
});
