import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildAddon } from '../host/programs';
import { cli, cliJson, folder, script } from '../support/child';
import { EXACT, uvscope } from '../support/library';
import { project } from '../support/programs';

/** Stops the program once it has called `ready`, which needs no timing. */
async function stopWhenReady(name, source, file = 'script.cjs') {
  const path = script(source, file);
  const stop = "globalThis.ready = () => process.kill(Number(process.env.UVSCOPE_PID), 'SIGTERM');";
  const env = {
    NODE_OPTIONS: `--require ${script(`process.env.UVSCOPE_PID ??= process.pid; ${stop}`)}`,
  };
  return { path, ...(await cliJson([name, path], { env })) };
}

const brief = ({ keptAlive }, threadId = 0) =>
  keptAlive
    .filter((each) => each.threadId === threadId)
    .map(({ type, resource, count, site }) => [site?.line, type, resource, count])
    .sort();

const LEAKS = `const net = require('node:net'), { Worker } = require('node:worker_threads');
  function heartbeat() { setInterval(() => {}, 30_000); }
  function retry() { setTimeout(() => {}, 3_600_000); }
  function open(port) { net.connect(port, '127.0.0.1', () => --left || ready()); }
  function watch() { require('node:fs').watch(__filename); }
  function pool() { new Worker('setInterval(() => {}, 1e5); require("node:worker_threads").parentPort.postMessage(1)', { eval: true }).once('message', () => --left || ready()); }
  function scheduler() { new MessageChannel().port1.onmessage = () => {}; }
  function helper() { require('node:child_process').spawn('sleep', ['100'], { stdio: 'ignore' }); }
  let left = 2;
  const server = net.createServer((peer) => peer.unref()).listen(0, '127.0.0.1', () => open(server.address().port)).unref();
  setInterval(() => {}, 5000).unref();
  heartbeat(); retry(); watch(); pool(); scheduler(); helper();`;

test('why gives the line of each thing that keeps a program alive, in every thread', async () => {
  const { json, stdout, code, path } = await stopWhenReady('why', LEAKS);
  expect(brief(json)).toEqual([
    [2, 'timer', 'Timeout', 1],
    [3, 'timer', 'Timeout', 1],
    [4, 'tcp', 'TCPWRAP', 1],
    [5, 'fs_event', 'FSEVENTWRAP', 1],
    [6, 'async', 'WORKER', 1],
    [7, 'async', 'MESSAGEPORT', 1],
    [8, 'process', 'PROCESSWRAP', 1],
  ]);
  expect(brief(json, 1)).toEqual([[1, 'timer', 'Timeout', 1]]);
  const retry = json.keptAlive.find(({ site }) => site.name === 'retry');
  expect([retry.site.file, retry.pid]).toEqual([path, json.pid]);
  expect(Number(/due in (\d+) ms/.exec(retry.detail)[1])).toBeGreaterThan(3_400_000);
  expect([code, json.ending, json.stuck]).toEqual([0, { reason: 'stopped', site: null }, []]);
  expect(stdout).toMatch(/timer +setTimeout .*script.cjs:3 in retry +due in (59|60) min/);
});

test('profile has the same list, with no lines and no deadline', async () => {
  const { json } = await stopWhenReady('profile', LEAKS);
  const timers = json.keptAlive.filter(({ type, threadId }) => type === 'timer' && threadId === 0);
  expect(timers).toMatchObject([{ count: 2, detail: '', site: null }]);
  expect(json.keptAlive.map(({ resource }) => resource)).toEqual(
    expect.arrayContaining(['TCPWRAP', 'FSEVENTWRAP', 'PROCESSWRAP']),
  );
});

// Opening a named pipe that has no writer occupies a pool thread for ever.
const POOL = `const fs = require('node:fs'), fifo = __dirname + '/fifo';
  require('node:child_process').execFileSync('mkfifo', [fifo]);
  for (let i = 0; i < 4; i++) fs.open(fifo, () => {});
  for (let i = 0; i < 5; i++) require('node:crypto').pbkdf2('', '', 1, 1, 'sha1', () => {});
  require('node:zlib').gzip('x', () => {});
  fs.promises.readFile(__filename);
  require('node:crypto').pbkdf2Sync('', '', 1, 1, 'sha1');
  setImmediate(setImmediate, ready);`;

test('pool jobs are named by why, and counted by profile', async () => {
  expect(brief((await stopWhenReady('why', POOL)).json)).toEqual([
    [3, 'request', 'FSREQCALLBACK', 4],
    [4, 'request', 'PBKDF2REQUEST', 5],
    [5, 'request', 'ZLIB', 1],
    [6, 'request', expect.stringMatching(/^FSREQ/), 1],
  ]);
  const { keptAlive } = (await stopWhenReady('profile', POOL)).json;
  expect(keptAlive.reduce((sum, { count }) => sum + count, 0)).toBe(11);
});

test("a native addon's handle is listed beside Node's own timers", async () => {
  const source = `require(${JSON.stringify(buildAddon('holder'))}); setTimeout(() => {}, 1e6); ready();`;
  expect((await stopWhenReady('why', source)).json.keptAlive).toMatchObject([
    { type: 'timer', resource: 'Timeout', count: 1 },
    { type: 'timer', resource: null, count: 1, detail: 'of the addon holder.node' },
  ]);
});

test("a server's sockets and a write that cannot finish have the lines that led to them", async () => {
  const { json } = await stopWhenReady(
    'why',
    `const net = require('node:net');
    const server = net.createServer((peer) => peer.once('data', () => { peer.pause(); ready(); })).listen(0, '127.0.0.1', () => {
      const socket = net.connect(server.address().port, '127.0.0.1').unref();
      socket.on('connect', () => socket.write(Buffer.alloc(64e6)));
    });`,
  );
  expect(brief(json)).toEqual(
    expect.arrayContaining([
      [2, 'tcp', 'TCPSERVERWRAP', 1],
      [4, 'request', 'WRITEWRAP', 1],
    ]),
  );
});

test.runIf(EXACT)(
  'a program that waits in a nested run is stuck in main, and kept alive by nothing',
  async () => {
    const source = `const run = require(${JSON.stringify(buildAddon('nested'))});
    require('node:fs').stat('.', () => {});
    (function culprit() { const from = Date.now(); for (let told; ; run(1)) told ||= Date.now() - from > 300 && ready(); })();`;
    const { json, stdout } = await stopWhenReady('why', source);
    expect([
      json.keptAlive,
      json.stuck.map(({ phase, frames }) => [phase, frames[0].name, frames[0].calling]),
    ]).toEqual([[], [['main', 'culprit', undefined]]]);
    expect(stdout).toMatch(/Stuck in main.*\n +culprit/);
  },
);

test('why npm test follows the command, and says so of a program that ends by itself', async () => {
  const options = project(
    { 'a.js': 'if (process.argv[2]) setInterval(() => {}, 1000);' },
    { test: 'node a.js stay' },
  );
  const { json } = await cliJson(['why', '-d', '1s', 'npm', 'test'], options);
  expect(json.keptAlive).toMatchObject([{ site: { file: join(options.cwd, 'a.js'), line: 1 } }]);
  const ended = await cliJson(['why', 'a.js'], options);
  expect([ended.json.keptAlive, ended.stdout]).toEqual([
    null,
    expect.stringContaining('ended by itself'),
  ]);
});

const ENDINGS = [
  ['drained', null, 'a.js', 'process.exitCode = 13;', /The loop drained\. Exit code 13/],
  [
    'exit',
    2,
    'a.js',
    'setImmediate(() => {\n process.exit(3); });',
    /process.exit\(\) was called at a.js:2/,
  ],
  [
    'exit',
    2,
    'a.js',
    "process.on('uncaughtException', () =>\n process.exit(1)); throw 1;",
    /process.exit/,
  ],
  ['drained', null, 'a.js', "process.on('uncaughtException', () => {}); throw 1;", /drained/],
  [
    'exception',
    2,
    'a.js',
    "setImmediate(() => {\n throw new TypeError('boom'); });",
    /a.js:2 \(TypeError: boom\)/,
  ],
  ['exception', 3, 'a.mjs', "\n\nPromise.reject(new Error('boom'));", /a.mjs:3/],
  ['exception', 2, 'a.js', '\nlet let;', /SyntaxError/],
  [
    'exception',
    1,
    'a.js',
    "process.on('uncaughtException', (e) => { throw e; }); throw new Error('twice');",
    /twice/,
  ],
  ['unsettled await', null, 'a.mjs', 'await new Promise(() => {});', /top-level await unsettled/],
  ['drained', null, 'a.mjs', 'process.exitCode = 13; await 0;', /The loop drained\. /],
  ['signal', null, 'a.js', "process.kill(process.pid, 'SIGTERM');", /Ended by SIGTERM/],
];

test.each(ENDINGS)(
  'every command says that a run ended by %s (%s, %s, %s)',
  async (reason, line, name, source, said) => {
    const cwd = folder({ [name]: source });
    for (const command of ['trace', 'why', 'profile']) {
      const { json, stdout } = await cliJson([command, name], { cwd });
      const site = line && expect.objectContaining({ file: join(cwd, name), line });
      expect(json.ending, command).toMatchObject({ reason, site });
      expect(stdout.replaceAll('\n', ' ')).toMatch(said);
    }
  },
);

test("the ending is the program's and not its launcher's, and says when uvscope killed it", async () => {
  const options = project({ 'a.js': '\nprocess.exit(4)' }, { start: 'node a.js' });
  const { json } = await cliJson(['trace', 'npm', 'start'], options);
  expect([json.exitCode, json.ending.reason, json.ending.site.line]).toEqual([4, 'exit', 2]);
  const path = script("process.on('SIGTERM', () => {}); setInterval(() => {}, 1000);");
  const killed = await uvscope.why(path, { durationMs: 1000, killAfterMs: 100 });
  expect(killed.ending.reason).toBe('killed');
  expect((await cli(['why', 'sh', '-c', 'exit 0'])).stdout).toContain('started no Node');
});
