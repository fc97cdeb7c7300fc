import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, cliJson, folder, ROOT, script } from '../support/child';
import { uvscope } from '../support/library';

const PAIR =
  "setTimeout(() => console.log('timer'), 0); setImmediate(() => console.log('immediate'));";
const SPIN = 'for (const end = Date.now() + 5; Date.now() < end; );';
const ORDER = { timer: 'timer\nimmediate\n', immediate: 'immediate\ntimer\n' };

const outcomes = async (path, options) => (await uvscope.race(path, options)).results[0].outcomes;
const outputs = async (path, options) =>
  (await outcomes(path, options)).map(({ stdout }) => stdout);

describe.each(['timer', 'immediate'])('forcing the %s', (force) => {
  test.each([
    ['at top level', PAIR],
    ['at top level, when the timer is overdue', PAIR + SPIN],
    ['inside an immediate', `setImmediate(() => { ${PAIR} })`],
    [
      'in a promise job of a slow immediate',
      `setImmediate(async () => { await 0; ${PAIR + SPIN} })`,
    ],
    ['in beforeExit', `process.once('beforeExit', () => { ${PAIR} })`],
    [
      'through timers/promises',
      `const t = require('node:timers/promises');
      t.setImmediate('immediate').then(console.log); t.setTimeout(0, 'timer').then(console.log);`,
    ],
  ])('wins %s', async (_, source) => {
    expect(await outputs(script(source), { force, trials: 6 })).toEqual([ORDER[force]]);
  });

  test('makes no timer early, keeps their order, and starves none', async () => {
    const path = script(`const from = performance.now();
      const spin = () => { setTimeout(() => {}, 0); next = setImmediate(spin); };
      let next; spin();
      for (const ms of [90, 30]) setTimeout(() => console.log(ms, performance.now() - from >= ms - 2), ms);
      setTimeout(() => clearImmediate(next), 90);`);
    expect(await outputs(path, { force, trials: 3 })).toEqual(['30 true\n90 true\n']);
  });
});

test.each([
  ['an I/O callback', `require('node:fs').stat('.', () => { ${PAIR + SPIN} })`],
  ['a timer', `setTimeout(() => { ${PAIR + SPIN} })`],
])('in %s the immediate still wins, and the report says so', async (_, source) => {
  const { stdout } = await cli(['race', '-n', '4', '--force', 'timer', script(source)]);
  expect(stdout).toMatch(/4 of 4.*\n.*│ immediate\n.*│ timer\n/);
  expect(stdout.replaceAll('\n', ' ')).toMatch(/could not be forced.*not the real odds/);
});

const programs = (kind) =>
  readdirSync(join(ROOT, 'bench/races', kind)).map((name) => join('bench/races', kind, name));

const isBug = ({ stdout }) => stdout.includes('BUG');

// Node 26 reads a small file in one job, and no pause between phases can put a timer before that.
const oneJobReads = Number.parseInt(process.versions.node, 10) >= 26;
const findable = programs('rare').filter(
  (path) => !(oneJobReads && path.includes('read-in-timer')),
);

test.each(findable)('exploring finds %s', async (path) => {
  // Stopping after the counted trials spares those that would choose the best token.
  const controller = new AbortController();
  const onProgress = (done, total) => done === total && controller.abort();
  const options = { explore: true, trials: 13, jobs: 4, signal: controller.signal, onProgress };
  expect((await outcomes(path, options)).find(isBug)?.replay).toMatch(/^v1\./);
});

test("an outcome's token is tried, and its command shows the outcome again", async () => {
  const { stdout, json } = await cliJson([
    'race',
    '-n',
    '3',
    '--explore',
    'bench/races/rare/immediate-chain.js',
  ]);
  const { replay, replayed } = json.results[0].outcomes.find(isBug);
  expect(replayed).toEqual({ count: 6, trials: 6 });
  const command = stdout.match(new RegExp(`\\$ uvscope (race --replay ${replay} .*?)  #`))[1];
  expect((await cli(command.split(' '))).stdout).toMatch(/10 of 10.*\n.*BUG/);
});

test.each(programs('sound'))('exploring does not blame %s', async (path) => {
  expect(await outputs(path, { explore: true, trials: 13, jobs: 4 })).toHaveLength(1);
});

test('a token of the first format keeps its meaning', async () => {
  const path = 'bench/races/rare/stat-deadline.js';
  expect(await outputs(path, { replay: 'v1.dt.0.100.0.750', trials: 3 })).toEqual(['BUG\n']);
});

describe('the recipes for flaky tests in docs/race.md', () => {
  const page = readFileSync(join(ROOT, 'docs/race.md'), 'utf8');
  const files = Object.fromEntries(
    [...page.matchAll(/^```js\n(\/\/ (\S+)\n.*?)^```/gms)].map((m) => [m[2], m[1]]),
  );
  const recipes = [...page.matchAll(/^uvscope (race .*?) +# (.*)$/gm)].map((m) => [m[1], m[2]]);

  test('there is one of each kind for each runner', () => expect(recipes).toHaveLength(4));

  test.for(recipes)('%s', async ([line, promised], { skip }) => {
    skip(line.includes('vitest') && process.version.startsWith('v18.'), 'vitest needs Node 20');
    const cwd = folder(files);
    symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
    const exitCodes = async (command) => {
      const flags = ['-n', '2', '--timeout', '60s', '--json', '-'];
      const { stdout } = await cli(['race', ...flags, ...command.split(' ').slice(1)], { cwd });
      return JSON.parse(stdout).results[0].outcomes.map(({ exitCode }) => exitCode);
    };
    if (promised === 'fails every time') {
      expect(await exitCodes(line)).toEqual([1]);
      expect(await exitCodes(line.replace('timer', 'immediate'))).toEqual([0]);
    } else {
      expect((await exitCodes(line)).sort()).toEqual([0, 1]);
    }
  });
});
