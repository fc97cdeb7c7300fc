import { describe, expect, test } from 'vitest';
import { cli, script } from '../support/child';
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

test('a token of the first format keeps its meaning', async () => {
  const path = 'bench/races/rare/stat-deadline.js';
  const { results } = await uvscope.race(path, { replay: 'v1.dt.0.100.0.750', trials: 3 });
  expect(results).toMatchObject([{ applied: 3, outcomes: [{ stdout: 'BUG\n', count: 3 }] }]);
});
