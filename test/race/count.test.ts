import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson, folder, isRunning, ROOT, script, startCli } from '../support/child';
import { uvscope } from '../support/library';

/** A script whose `n` is 0 in its first run, 1 in its second, and so on. */
const numbered = (body) =>
  script(`const fs = require('node:fs');
  fs.appendFileSync(__dirname + '/runs', '.');
  const n = fs.statSync(__dirname + '/runs').size - 1;
  ${body}`);

test('trials are grouped by output and exit code, with Wilson intervals', async () => {
  const path = numbered(`console.log('same'); console.log(n < 7 ? 'é usual' : 'rare');
    console.error(n); process.exitCode = n === 9 ? 3 : 0;`);
  const { json, stdout, code } = await cliJson(['race', '-n', '10', '--fail-on-race', path]);
  expect(json).toMatchObject({ formatVersion: 1, node: process.versions.node, interference: null });
  const near = (value) => expect.closeTo(value, 3);
  expect(json.results).toMatchObject([
    {
      trials: 10,
      outcomes: [
        {
          stdout: 'same\né usual\n',
          exitCode: 0,
          count: 7,
          share: { value: 0.7, low: near(0.3968), high: near(0.8922) },
        },
        { stdout: 'same\nrare\n', exitCode: 0, count: 2 },
        { stdout: 'same\nrare\n', exitCode: 3, count: 1 },
      ],
    },
  ]);
  expect([stdout, code]).toEqual([expect.stringContaining('first differ at line 2'), 1]);
});

test('counted runs have no instrument in them, and one outcome is not called certain', async () => {
  const path = script(
    `console.log(process.execArgv, process.listenerCount('beforeExit'), process.argv[2]);`,
  );
  const { json, stdout, code } = await cliJson([
    'race',
    '-n',
    '6',
    '--explain',
    '--fail-on-race',
    path,
    '-n',
  ]);
  expect(json.results[0].outcomes).toMatchObject([{ stdout: '[] 0 -n\n', count: 6 }]);
  expect(stdout.replaceAll('\n', ' ')).toMatch(
    /could still come in up to 39% .* no timer of up to 10 ms/,
  );
  expect([stdout.includes('determin'), code]).toEqual([false, 0]);
});

test('Nodes are compared side by side', async () => {
  const nodes = [process.execPath, process.env.UVSCOPE_INSTALLED_NODE];
  const flags = nodes.flatMap((node) => ['--node', node]);
  const { json, stdout } = await cliJson([
    'race',
    '-n',
    '2',
    '-j',
    '2',
    ...flags,
    script('console.log(process.versions.node)'),
  ]);
  expect(json.results.map((run) => [run.path, run.trials, run.outcomes[0].stdout])).toEqual(
    json.results.map((run, i) => [nodes[i], 2, `${run.node}\n`]),
  );
  expect(stdout).toMatch(/[\d.]+ +[\d.]+ +outcome\n/);
});

test.runIf(process.platform === 'linux')(
  'the time limit ends the children of a trial too',
  async () => {
    const path = script(`for (const detached of [false, true])
    console.log(require('node:child_process').spawn('sleep', ['200'], { detached }).pid);`);
    const [outcome] = (await uvscope.race(path, { trials: 1, timeoutMs: 3000 })).results[0]
      .outcomes;
    const pids = outcome.stdout.trim().split('\n');
    expect([outcome.timedOut, outcome.exitCode, pids.length]).toEqual([true, null, 2]);
    await expect.poll(() => pids.filter(isRunning), { timeout: 10_000 }).toEqual([]);
  },
);

test('big outputs are cut short, and still told apart by their ends', async () => {
  const path = numbered("process.stdout.write('x'.repeat(3e6) + n)");
  const { outcomes } = (await uvscope.race(path, { trials: 20 })).results[0];
  expect(outcomes.map(({ count, truncated }) => [count, truncated])).toEqual(
    Array(20).fill([1, true]),
  );
  expect(outcomes.reduce((sum, { stdout }) => sum + stdout.length, 0)).toBeLessThan(17 * 2 ** 20);
});

test('Ctrl-C prints what there is', async () => {
  const path = numbered("if (n === 2) { fs.writeFileSync(__dirname + '/stuck', ''); for (;;); }");
  const json = join(folder(), 'out.json');
  const { child, done } = startCli(['race', '--timeout', '100s', '--json', json, path]);
  await expect
    .poll(() => readFileSync(join(path, '../stuck'), 'utf8'), { timeout: 60_000 })
    .toBe('');
  child.kill('SIGINT');
  expect(await done).toMatchObject({ code: 130, stdout: expect.stringContaining('2 of 2') });
  expect(JSON.parse(readFileSync(json, 'utf8'))).toMatchObject({
    interrupted: true,
    results: [{ trials: 2 }],
  });
});

test('explain gives the phase, the deadline and the clock that decided', async () => {
  const { json, stdout } = await cliJson([
    'race',
    '-n',
    '1',
    '--explain',
    join(ROOT, 'test/cases/main-race.cjs'),
  ]);
  const { trials, contests } = json.results[0].explained;
  const inMain = contests.filter((contest) => contest.scheduledIn === 'main');
  expect(inMain.reduce((sum, { count }) => sum + count, 0)).toBe(trials);
  for (const { winner, startedMs, deadlineMs, timersPassMs } of inMain) {
    expect([deadlineMs - startedMs, timersPassMs >= deadlineMs]).toEqual([1, winner === 'timer']);
    expect(stdout.replaceAll('\n', ' ')).toContain(`deadline was ${deadlineMs} ms`);
  }
  expect(contests.filter((contest) => contest.scheduledIn !== 'main')).toMatchObject([
    { winner: 'immediate', timersPassMs: null, count: trials },
  ]);
});

test('sweep agrees with gap / 1 ms', async () => {
  const { json, stdout } = await cliJson(['sweep', '-n', '450', '--gap', '0,100,500,1100']);
  expect(json.points.map(({ gapUs, trials }) => [gapUs, trials])).toEqual(
    [0, 100, 500, 1100].map((gap) => [gap, 450]),
  );
  // Each bound is more than five standard errors wide.
  const [none, tenth, half, all] = json.points.map((point) => point.timerFirst / point.trials);
  expect([none < 0.06, Math.abs(tenth - 0.105) < 0.075, Math.abs(half - 0.5) < 0.13, all]).toEqual([
    true,
    true,
    true,
    1,
  ]);
  expect(stdout).toMatch(/500 µs +│ +─*[+─]*●/);
});

test('the library refuses bad options before it runs anything', async () => {
  const path = script('');
  for (const options of [
    { trials: 1.5 },
    { args: 'x' },
    { force: 'timer', explore: true },
    { by: 1 },
    { node: 7 },
  ]) {
    await expect(uvscope.race(path, options)).rejects.toMatchObject({
      code: expect.stringMatching(/^ERR_UVSCOPE_/),
    });
  }
  await expect(uvscope.sweep({ gapsUs: [] })).rejects.toThrow(/gapsUs/);
  expect((await cli(['race'])).code).toBe(2);
});
