import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  CLI,
  cli,
  cliJson,
  folder,
  isRunning,
  ROOT,
  run,
  script,
  start,
  startCli,
} from '../support/child';
import { uvscope } from '../support/library';
import { blocker, culprits, project, texts } from '../support/programs';

test('/dev/stdout and /dev/stderr can be opened', async () => {
  const path = script(`require('node:fs').writeFileSync('/dev/stdout', 'out\\n');
    require('node:child_process').execSync('echo err >/dev/stderr', { stdio: 'inherit' });`);
  const traced = await uvscope.trace(path);
  expect([traced.exitCode, texts(traced), texts(traced, 'stderr')]).toEqual([0, ['out'], ['err']]);
  expect((await uvscope.race(path, { trials: 2 })).results[0].outcomes).toMatchObject([
    { exitCode: 0, stdout: 'out\n', stderr: 'err\n' },
  ]);
});

test('a file that is opened in the place of stdout gets only what is written to it', async () => {
  const path = script(`const fs = require('node:fs');
    console.log('before');
    fs.closeSync(1);
    fs.writeSync(fs.openSync(__dirname + '/log', 'w'), 'hello\\n');
    setImmediate(() => console.error('after'));`);
  const { lines, entries } = await uvscope.trace(path, { phases: true });
  expect(readFileSync(join(path, '../log'), 'utf8')).toBe('hello\n');
  expect(lines).toMatchObject([{ text: 'before' }, { text: 'after', phase: 'check' }]);
  expect(entries.map(({ phase }) => phase)).toContain('close');
});

test('frozen intrinsics cost no line', async () => {
  const path = script(`const bound = require('node:async_hooks').AsyncResource.bind(console.log);
    bound('one'); process.nextTick(bound, 'two'); setImmediate(console.log, 'three');`);
  const args = ['--frozen-intrinsics', '--no-warnings', path];
  expect((await uvscope.trace(process.execPath, { args })).lines).toMatchObject([
    { text: 'one', via: 'callback' },
    { text: 'two', via: 'tick' },
    { text: 'three', phase: 'check' },
  ]);
});

test.each(['trace', 'profile'])(
  "the loading of %s's agent does not wake the loop",
  async (name) => {
    const path = script(`const from = performance.now();
    setImmediate(() => console.log(performance.now() - from > 100 ? 'slept' : 'woken')).unref();
    setTimeout(() => {}, 200);`);
    expect((await cli([name, path])).stdout).toContain('slept');
  },
);

test('profile shows a program no worker, and minds no toJSON', async () => {
  const path = script(`process.on('worker', () => console.log('a worker'));
    Array.prototype.toJSON = Object.prototype.toJSON = () => 'spoilt';
    setInterval(() => {}, 1000); ${blocker('culprit')}
    setTimeout(() => require('node:child_process').fork(__dirname + '/child.js'), 30);
    require('node:fs').writeFileSync(__dirname + '/child.js', '');`);
  const { json, stdout, stderr } = await cliJson(['profile', '-d', '2s', path]);
  expect([stdout.includes('a worker'), stderr, json.threads.length]).toEqual([false, '', 2]);
  expect(culprits(json)).toContain('culprit');
  expect(json.keptAlive).toMatchObject([{ type: 'timer', pid: json.pid, threadId: 0 }]);
});

test.each(['trace', 'profile'])('SIGUSR2 to %s goes to the program', async (name) => {
  const path = script(`const timer = setInterval(() => {}, 1000);
    process.on('SIGUSR2', () => { process.exitCode = 5; clearInterval(timer); });
    console.log('ready');`);
  const { child, done, printed } = startCli([name, path]);
  await printed('ready');
  child.kill('SIGUSR2');
  expect((await done).code).toBe(5);
});

test('a signal from elsewhere ends a profiled program as ever, and costs none of its figures', async () => {
  const json = join(folder(), 'out.json');
  const path = script(`process.on('SIGHUP', () => console.log('reloaded'));
    setInterval(() => {}, 1e6); ${blocker('culprit')}
    setTimeout(() => console.log('pid', process.pid), 1500);`);
  const { done, printed, output } = startCli(['profile', '-t', '200', '--json', json, path]);
  await printed('pid ');
  const pid = Number(/pid (\d+)/.exec(output.stdout)[1]);
  process.kill(pid, 'SIGHUP');
  await printed('reloaded');
  process.kill(pid, 'SIGTERM');
  expect((await done).signal).toBe('SIGTERM');
  const result = JSON.parse(readFileSync(json, 'utf8'));
  expect([result.complete, result.stopped, culprits(result)]).toEqual([true, false, ['culprit']]);
});

test('a signal that a program sends itself ends it at once', async () => {
  const path = script("process.kill(process.pid, 'SIGTERM'); console.log('went on');");
  const { stdout, signal } = await cli(['profile', path]);
  expect([stdout.includes('went on'), signal]).toEqual([false, 'SIGTERM']);
});

const SHUTS_DOWN = `let signals = 0;
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => {
    signals++;
    setTimeout(() => { console.log('saved after', signals); process.exit(); }, 1500);
  });
  setInterval(() => {}, 1000);
  console.log('ready');`;

test.each([
  ['profile', 'node app.js'],
  ['profile', 'exec node app.js'],
  ['trace', 'node app.js'],
])('%s npm start (%s) signals the program once, and waits for it', async (name, line) => {
  const options = project({ 'app.js': SHUTS_DOWN }, { start: line });
  const { child, done, printed } = startCli([name, 'npm', 'start'], options);
  await printed('ready');
  child.kill('SIGTERM');
  expect((await done).stdout).toContain('saved after 1\n');
});

describe.runIf(process.platform === 'linux')('at a terminal', () => {
  /** Runs a line of bash, with job control, on a terminal of its own. `uvscope` is a function. */
  function atTerminal(line, { cwd, env }, nodeFlags = '') {
    const prelude = `uvscope=(${JSON.stringify(process.execPath)} ${nodeFlags} ${JSON.stringify(CLI)}); set -m`;
    const session = start(['-qefc', `${prelude}; ${line}`, '/dev/null'], {
      command: 'script',
      cwd,
      env: { ...env, SHELL: '/bin/bash', NO_COLOR: '1' },
      input: null,
    });
    return { ...session, type: (text) => session.child.stdin.write(text) };
  }
  const PROFILE = '$' + '{uvscope[@]} profile -t 400 --json out.json';
  const result = ({ cwd }) => JSON.parse(readFileSync(join(cwd, 'out.json'), 'utf8'));

  test('a profiled program can read /dev/tty', async () => {
    const options = project({
      'app.js': `const fs = require('node:fs'), line = Buffer.alloc(99), fd = fs.openSync('/dev/tty', 'r');
        console.log('ready');
        console.log('read', line.toString('utf8', 0, fs.readSync(fd, line)).toUpperCase());`,
    });
    const { done, printed, type } = atTerminal(`${PROFILE} app.js </dev/null`, options);
    await printed('ready');
    type('typed\n');
    expect((await done).stdout).toContain('read TYPED');
  });

  test.each(['app.js', 'npm start'])(
    'Ctrl-C reaches %s once, after its last figures',
    async (name) => {
      const options = project({ 'app.js': SHUTS_DOWN }, { start: 'node app.js' });
      const { done, printed, type } = atTerminal(`${PROFILE} ${name}`, options);
      await printed('ready');
      await new Promise((resolve) => setTimeout(resolve, 600));
      type('\x03');
      expect((await done).stdout).toContain('saved after 1');
      expect(result(options)).toMatchObject({
        stopped: true,
        killed: null,
        stalls: [],
        keptAlive: [{ type: 'timer' }],
      });
    },
  );

  test('Ctrl-C reaches the program once if uvscope hears of it together with the last figures', async () => {
    const options = project({
      // The program is suspended until uvscope has had the Ctrl-C, and then each of uvscope's passes is slow.
      'app.js': `${SHUTS_DOWN} setTimeout(() => process.kill(process.pid, 'SIGSTOP'), 100);`,
      'slow.js': `process.once('SIGINT', function pass() {
        process.kill(0, 'SIGCONT');
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
        setImmediate(pass).unref();
      });`,
    });
    const { done, printed, type } = atTerminal(`${PROFILE} app.js`, options, '-r ./slow.js');
    await printed('ready');
    await new Promise((resolve) => setTimeout(resolve, 600));
    type('\x03');
    expect((await done).stdout).toContain('saved after 1');
  });

  test("a job's SIGTERM reaches the program once if the caller's own handler aborts on it", async () => {
    const options = project({
      'app.js': SHUTS_DOWN,
      'caller.js': `const stop = new AbortController();
        process.on('SIGTERM', () => stop.abort());
        process.stdin.once('data', () => process.kill(0, 'SIGTERM')).unref();
        require(${JSON.stringify(ROOT)}).profile('app.js', { foreground: true, signal: stop.signal });`,
    });
    const { done, printed, type } = atTerminal('$' + '{uvscope[0]} caller.js; true', options);
    await printed('ready');
    type('\n');
    expect((await done).stdout).toContain('saved after 1');
  });

  test('Ctrl-C names the function of a program that never yields', async () => {
    const options = project({
      'app.js': "(function culprit() { console.log('ready'); for (;;); })()",
    });
    const { done, printed, type } = atTerminal(`${PROFILE} app.js`, options);
    await printed('ready');
    await new Promise((resolve) => setTimeout(resolve, 600));
    type('\x03');
    await done;
    expect([result(options).signal, culprits(result(options))]).toEqual(['SIGINT', ['culprit']]);
  });

  test('Ctrl-Z suspends the program too, and that time is no stall', async () => {
    const options = project({
      'app.js': `require('node:fs').writeFileSync('pid', String(process.pid));
        setTimeout(() => console.log('ready'), 600);
        process.stdin.once('data', () => process.exit());`,
    });
    const line = `${PROFILE} app.js; sleep 1.5; grep State /proc/$(cat pid)/status; fg`;
    const { done, printed, type } = atTerminal(line, options);
    await printed('ready');
    type('\x1a');
    await printed('State:');
    type('\n');
    expect((await done).stdout).toMatch(/State:\s+T/);
    expect([result(options).stalls, result(options).suspendedNs > 1e9]).toEqual([[], true]);
  });
});

describe.runIf(process.platform === 'linux')('race leaves nothing', () => {
  const LEAVES = `const { spawn } = require('node:child_process');
    const leave = (code, stdio) => {
      const child = spawn(process.execPath, ['-e', code], { detached: true, stdio });
      require('node:fs').appendFileSync(__dirname + '/pids', child.pid + ' ');
      child.unref();
    };
    leave('setInterval(() => {}, 1000)', 'ignore');`;
  const pids = (path) => readFileSync(join(path, '../pids'), 'utf8').trim().split(' ');

  test('when a detached child prints past the time limit', async () => {
    const path = script(
      `${LEAVES} leave('setInterval(console.log, 5, 1)', 'inherit'); setTimeout(Object, 1500);`,
    );
    const { outcomes } = (await uvscope.race(path, { trials: 1, timeoutMs: 4000 })).results[0];
    expect([outcomes[0].timedOut, pids(path).filter(isRunning)]).toEqual([true, []]);
  });

  test('when a trial ends in time', async () => {
    const path = script(`${LEAVES} leave('setInterval(() => {}, 1000)', 'inherit');`);
    const { outcomes } = (await uvscope.race(path, { trials: 2 })).results[0];
    expect(outcomes).toMatchObject([{ timedOut: false, exitCode: 0, count: 2 }]);
    expect([pids(path).length, pids(path).filter(isRunning)]).toEqual([4, []]);
  });

  test.each([[], ['--force', 'timer']])('when it is killed (%s)', async (...flags) => {
    const TMPDIR = folder();
    const path = script(
      `${LEAVES} require('node:fs').appendFileSync(__dirname + '/pids', process.pid + ' '); for (;;);`,
    );
    const { child, done } = startCli(['race', ...flags, path], { env: { TMPDIR }, detached: true });
    await expect.poll(() => pids(path).length, { timeout: 60_000 }).toBe(2);
    process.kill(-child.pid, 'SIGKILL');
    await done;
    const left = () => [...pids(path).filter(isRunning), ...readdirSync(TMPDIR)];
    await expect.poll(left, { timeout: 30_000 }).toEqual([]);
  });
});

test.each([[], ['--force', 'timer']])(
  'too many jobs (%s) are refused in one line',
  async (...flags) => {
    const args = [
      process.execPath,
      CLI,
      'race',
      '--jobs',
      '40',
      ...flags,
      script('setTimeout(Object, 5000)'),
    ];
    const { stderr, code } = await run(['-c', 'ulimit -n 64; exec "$@"', 'sh', ...args], {
      command: 'sh',
    });
    expect([stderr.split('\n'), code]).toEqual([
      [expect.stringMatching(/too many open files.*--jobs/), ''],
      2,
    ]);
  },
);

test.each(['trace', 'profile'])(
  '%s runs a script that is reached by a link from its real folder',
  async (name) => {
    const options = project({});
    const line = ['sh', '-c', 'node node_modules/.bin/yarn --version | cat'];
    expect((await cli([name, ...line], options)).stdout).toMatch(/\b1\.22\./);
  },
);
