import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  CLI,
  cli,
  cliJson,
  folder,
  isRunning,
  ROOT,
  run,
  script,
  startCli,
} from '../support/child';
import { EXACT, uvscope } from '../support/library';
import { texts } from '../support/programs';

async function expectAsPlainNode(args, options) {
  const plain = await run(args, options);
  const { json, code, signal } = await cliJson(['trace', ...args], options);
  expect(plain.stdout).not.toBe('');
  expect([texts(json).join('\n'), code, signal]).toEqual([
    plain.stdout.trimEnd(),
    plain.code,
    plain.signal,
  ]);
  return json;
}

test('argv, execArgv, the environment, require.main, stdin and the exit code', async () => {
  const path = script(
    `#!/usr/bin/env node\r
    console.log(process.argv, process.execArgv, require.main === module, Object.keys(process.env), Object.keys(require.cache));\r
    process.stdin.on('data', (data) => console.log(String(data)));\r
    const { Worker } = require('node:worker_threads');
    process.stdin.on('end', () => new Worker('console.log(process.execArgv)', { eval: true }));
    process.exitCode = 7;`,
    'dossier été/my "script".cjs',
  );
  const json = await expectAsPlainNode([path, '--json', '-h', '--', 'a b'], { input: 'typed' });
  expect(json).toMatchObject({ formatVersion: 1, exitCode: 7, libuv: process.versions.uv });
});

test('a byte order mark, a name with no extension, and ES modules', async () => {
  const cwd = folder({
    'bom.js': '\ufeffconsole.log("日本語 🙂")',
    'order.mjs': `Promise.resolve().then(() => console.log('promise'));
      process.nextTick(() => console.log('tick'));
      await new Promise((resolve) => setTimeout(resolve, 20));
      console.log(import.meta.url);`,
  });
  for (const name of ['bom', 'order.mjs']) await expectAsPlainNode([name], { cwd });
});

test.runIf(process.features.typescript)('TypeScript, on a Node that runs it', async () => {
  await expectAsPlainNode([script('const n: number = 1; console.log(n);', 'typed.ts')]);
});

test('a script that uses uvscope itself cannot switch the trace off', async () => {
  const path = script(`const { host } = require(${JSON.stringify(ROOT)});
    host.detach();
    setImmediate(() => console.log('x'));`);
  expect((await uvscope.trace(path)).lines).toMatchObject([{ phase: 'check', iteration: 1 }]);
});

test('nothing is lost when it throws or exits', async () => {
  const lines = 'for (let i = 0; i < 20000; i++) console.log(i);';
  const thrown = await uvscope.trace(script(`${lines} throw new Error('boom');`));
  expect(thrown.exitCode).toBe(1);
  expect(thrown.lines.findIndex((line) => line.stream === 'stderr')).toBe(20000);
  expect(texts(thrown, 'stderr')).toContain('Error: boom');
  const exited = await uvscope.trace(
    script(`${lines} process.stdout.write('end'); process.exit(3);`),
  );
  expect([exited.exitCode, exited.lines.length, exited.lines.at(-1).text]).toEqual([
    3,
    20001,
    'end',
  ]);
});

test.each(['SIGINT', 'SIGTERM'])('a script that never yields ends by %s', async (signal) => {
  const json = join(folder(), 'out.json');
  const path = script("setImmediate(() => { console.log('stuck'); for (;;); });");
  const { child, done, printed } = startCli(['trace', '--json', json, path]);
  await printed('stuck');
  child.kill(signal);
  expect(await done).toMatchObject({ signal, stderr: '' });
  expect(JSON.parse(readFileSync(json, 'utf8'))).toMatchObject({
    signal,
    lines: [{ phase: 'check' }],
  });
});

test('a signal to the whole job reaches a handler once', async () => {
  const path = script(`let count = 0;
    const wait = setInterval(() => {}, 1000);
    process.on('SIGINT', () => { count++; setTimeout(() => { clearInterval(wait); console.log('got', count); }, 200); });
    console.log('ready');`);
  const { child, done, printed } = startCli(['trace', path], { detached: true });
  await printed('ready');
  process.kill(-child.pid, 'SIGINT');
  expect(await done).toMatchObject({ code: 0, stdout: expect.stringContaining('got 1') });
});

test('partial lines, split characters, long lines and every way of writing', async () => {
  const { lines } = await uvscope.trace(
    script(`const fs = require('node:fs');
    const bytes = Buffer.from('é🙂');
    process.stdout.write(bytes.subarray(0, 3));
    console.error('between');
    setImmediate(() => {
      process.stdout.write(bytes.subarray(3));
      process.stdout.write('\\r\\n\\n');
      console.log('ü'.repeat(300000));
      process.stdout.cork();
      process.stdout.write('6869', 'hex');
      process.stdout.write('\\n', () => {
        fs.writeSync(1, Buffer.from('..sync\\n..'), 2, 5);
        fs.writeFileSync(2, 'file\\n');
        require('node:child_process').execSync('echo child', { stdio: 'inherit' });
        process.stdout.end('last');
      });
      process.stdout.uncork();
    });`),
  );
  expect(lines.map(({ text, phase, stream }) => [text, phase, stream])).toEqual([
    ['between', 'main', 'stderr'],
    ['é🙂', 'main', 'stdout'],
    ['', 'check', 'stdout'],
    ['ü'.repeat(300000), 'check', 'stdout'],
    ['hi', 'check', 'stdout'],
    ['sync', 'check', 'stdout'],
    ['file', 'check', 'stderr'],
    ['child', 'unknown', 'stdout'],
    ['last', 'check', 'stdout'],
  ]);
});

test('a million lines pass through a small heap', async () => {
  const path = script("for (let i = 0; i < 1e6; i++) process.stdout.write(i + '\\n');");
  const json = join(folder(), 'out.json');
  const { stdout } = await run(
    [
      '-c',
      '"$@" | grep -c │',
      'sh',
      process.execPath,
      '--max-old-space-size=48',
      CLI,
      'trace',
      '--json',
      json,
      path,
    ],
    { command: 'sh' },
  );
  expect(stdout).toBe('1000000\n');
  expect(JSON.parse(readFileSync(json, 'utf8')).lines[999_999].text).toBe('999999');
});

test('a process that the script leaves behind does not hold the trace', async () => {
  const result = await uvscope.trace(
    script(`const child = require('node:child_process').spawn('sleep', ['200'], { stdio: 'inherit' });
    child.unref();
    console.log(child.pid);`),
  );
  expect(process.kill(Number(result.lines[0].text))).toBe(true);
});

test.runIf(EXACT)('sleep is reported as sleep, even when a signal ends it', async () => {
  const path = script("require('node:child_process').spawn('sleep', ['1'], { stdio: 'ignore' });");
  const { entries } = await uvscope.trace(path, { phases: true });
  const slept = entries.reduce((sum, entry) => sum + entry.sleptNs, 0);
  expect(slept).toBeGreaterThan(0.5 * (entries.at(-1).timeNs - entries[0].timeNs));
  expect((await cli(['trace', '--phases', path])).stdout).toMatch(/asleep in poll for [\d.]+ m?s/);
});

test('the library keeps what it is asked to, counts the rest, and can be aborted', async () => {
  const controller = new AbortController();
  const result = await uvscope.trace(script("console.log('a\\nb\\nc'); for (;;);"), {
    keep: 2,
    signal: controller.signal,
    onEvents: (events) => events.length > 0 && controller.abort(),
  });
  expect([texts(result), result.dropped.lines, result.signal]).toEqual([['a', 'b'], 1, 'SIGKILL']);
});

test.runIf(process.platform === 'linux').each(['trace', 'profile'])(
  'killing %s kills the script',
  async (name) => {
    const { child, done, printed } = startCli([
      name,
      script("require('node:fs').writeSync(1, 'pid ' + process.pid + '\\n'); for (;;);"),
    ]);
    await printed('pid ');
    child.kill('SIGKILL');
    const pid = /pid (\d+)/.exec((await done).stdout)[1];
    await expect.poll(() => isRunning(pid), { timeout: 30_000 }).toBe(false);
  },
);
