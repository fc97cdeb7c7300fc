import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson, folder, ROOT, script, startCli } from '../support/child';
import { EXACT, uvscope } from '../support/library';

/** Profiles `source`, and presses Ctrl-C a little after it has printed `ready`. */
async function interrupt(source) {
  const json = join(folder(), 'out.json');
  const path = script(`const ready = () => require('node:fs').writeSync(1, 'ready\\n'); ${source}`);
  const { child, done, printed } = startCli(['profile', '--json', json, path], { detached: true });
  await printed('ready');
  await new Promise((resolve) => setTimeout(resolve, 400));
  process.kill(-child.pid, 'SIGINT');
  const ended = await done;
  expect([ended.code, ended.stderr]).toEqual([0, '']);
  return { stdout: ended.stdout, json: JSON.parse(readFileSync(json, 'utf8')) };
}

const IN_PENDING = "require('node:net').connect('/nonexistent').on('error', culprit)";

test.each([
  ['check', 'function culprit() { ready(); for (;;); } setImmediate(culprit)'],
  ['check', `function culprit() { ready(); /(a+)+b/.test('a'.repeat(80)); } setImmediate(culprit)`],
  ['main', 'function culprit() { ready(); for (;;); } culprit()'],
  [
    'timers',
    'function culprit() { for (let i = 0; i < 1e4; i++) Date.now(); process.nextTick(culprit); } setTimeout(() => [ready(), culprit()])',
  ],
  ...(EXACT ? [['pending', `function culprit() { ready(); for (;;); } ${IN_PENDING}`]] : []),
])('a program that never yields is stuck in %s', async (phase, source) => {
  // Its own handler can never run, so it has to be killed.
  const { json, stdout } = await interrupt(
    `${phase === 'check' ? "process.on('SIGINT', () => {});" : ''} ${source}`,
  );
  const stall = json.stalls.find(({ stuck }) => stuck);
  expect([stall.phase, stall.frames[0].name]).toEqual([phase, 'culprit']);
  expect(stdout).toMatch(new RegExp(`in ${phase},.*stuck`));
});

test.runIf(EXACT)('so is one that is blocked in a native call', async () => {
  const { json } = await interrupt(
    `function culprit() { ready(); require('node:child_process').execSync('sleep 100'); } ${IN_PENDING}`,
  );
  expect(json.stalls.find(({ stuck }) => stuck)).toMatchObject({ phase: 'pending' });
});

test('a sleeping server is not stuck, says what held it, and gets its signal once', async () => {
  const { json, stdout } = await interrupt(`
    const server = require('node:net').createServer().listen(0, '127.0.0.1', ready);
    const timer = setTimeout(() => {}, 1e6);
    const loop = new (require(${JSON.stringify(ROOT)}).Loop)();
    loop.async(() => {});
    loop.runAsync();
    process.on('SIGINT', () => { console.log('closing'); server.close(); clearTimeout(timer); loop.close(); });`);
  expect(json.keptAlive.map(({ type }) => type).sort()).toEqual(['poll', 'tcp', 'timer']);
  expect([json.stalls.some(({ stuck }) => stuck), json.exitCode]).toEqual([false, 0]);
  expect(stdout.match(/closing/g)).toHaveLength(1);
  expect(stdout.replaceAll('\n', ' ')).toMatch(/kept the loop alive: .*listening on port \d+/);
});

test('--duration stops a spinning loop, and says that it spins', async () => {
  const { json, stdout, code } = await cliJson([
    'profile',
    '--duration',
    '1.5',
    script('(function again() { setImmediate(again); })()'),
  ]);
  expect(json).toMatchObject({
    stopped: true,
    keptAlive: [{ type: 'idle', resource: 'Immediate' }],
  });
  expect([code, json.spinning.iterations > 100, stdout.includes('was spinning')]).toEqual([
    0,
    true,
    true,
  ]);
});

test('a program runs as under plain node, and the command ends as it did', async () => {
  const path = script(
    "console.log(process.execArgv, process.argv[2], require('node:fs').readFileSync(0, 'utf8')); throw new Error('boom');",
  );
  const { stdout, stderr, code } = await cli(['profile', '--json', '-', path, '-d'], {
    input: 'typed',
  });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^\[\] -d typed\n.*Error: boom/s)]);
  expect(JSON.parse(stdout)).toMatchObject({ exitCode: 1, complete: true });
});

test('a sudden death is reported as one, and an abort stops the program', async () => {
  const killed = await uvscope.profile(script("process.kill(process.pid, 'SIGKILL')"));
  expect(killed).toMatchObject({ complete: false, signal: 'SIGKILL' });
  const aborted = await uvscope.profile(script('setInterval(() => {}, 10)'), {
    signal: AbortSignal.abort(),
  });
  expect(aborted).toMatchObject({ complete: true, stopped: true, signal: 'SIGTERM' });
});

const SAVES = (how) => `process.on('SIGTERM', () => {
    const saved = () => { console.log('saved'); process.exit(); };
    ${how}
  });
  setInterval(() => {}, 1000);`;

// Both take longer than a stuck program is given.
test.each([
  ['waiting', 'setTimeout(saved, 6000);'],
  ['blocking', 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6000); saved();'],
])('a stopped program is given time to save, %s', async (_, how) => {
  const { json, stdout } = await cliJson(['profile', '-d', '1s', script(SAVES(how))]);
  expect([json.exitCode, json.killed, stdout.split('\n')[0]]).toEqual([0, null, 'saved']);
});

test('one that outlasts --kill-after is killed, and the report says so', async () => {
  const flags = ['-d', '1s', '--kill-after', '200ms'];
  const { json, stdout } = await cliJson(['profile', ...flags, script(SAVES(''))]);
  expect(json).toMatchObject({ signal: 'SIGKILL', killed: 'too slow' });
  expect(stdout).toMatch(/killed the program.*--kill-after/);
});

test('so is one that gets a second Ctrl-C', async () => {
  const path = script(`process.on('SIGINT', () => console.log('not yet'));
    setInterval(() => {}, 1000); console.log('ready');`);
  const { child, done, printed } = startCli(['profile', '--kill-after', '10m', path]);
  for (const text of ['ready', 'not yet']) {
    await printed(text);
    child.kill('SIGINT');
  }
  expect((await done).stdout).toMatch(/killed the program: Ctrl-C/);
});
