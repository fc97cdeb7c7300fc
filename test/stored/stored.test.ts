// The files in each release's folder were written by that release, and must never be changed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson, folder, ROOT } from '../support/child';
import { uvscope } from '../support/library';

const HERE = join(ROOT, 'test/stored');
const stored = (name) => readFileSync(join(HERE, '0.1.0', name), 'utf8');

/** Such as `lines[].text: string`, for every value that is not `null`. */
function shapeOf(value, path = '') {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((each) => shapeOf(each, `${path}[]`));
  if (typeof value !== 'object') return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, each]) => shapeOf(each, `${path}.${key}`));
}

test.each([
  ['trace.json', 'trace --phases program.js'],
  ['profile.json', 'profile -d 1s --html /dev/null program.js stay'],
  ['race.json', 'race -n 2 --explain --force timer program.js'],
  ['explore.json', 'race -n 4 --explore ../../bench/races/rare/immediate-chain.js'],
  ['sweep.json', 'sweep -n 5 --gap 0'],
])('a result has every key of the stored %s', async (name, line) => {
  const { json } = await cliJson(line.split(' '), { cwd: HERE });
  const today = new Set(shapeOf(json));
  // These two are there only if the samples happen to show them.
  const promised = shapeOf(JSON.parse(stored(name))).filter((key) => !/hotLine|calling/.test(key));
  expect([json.formatVersion, promised.filter((key) => !today.has(key))]).toEqual([1, []]);
});

test.each([
  ['--json', 'trace.json'],
  ['--json', 'race.json'],
  ['--json', 'profile.json'],
  ['--html', 'page-opening.html'],
  ['--chrome-trace', 'chrome-trace.json'],
])('%s knows the stored %s for an output of its own', async (flag, name) => {
  const cwd = folder({ out: stored(name), 'a.js': '' });
  expect(await cli(['trace', flag, 'out', 'a.js'], { cwd })).toMatchObject({ code: 0, stderr: '' });
});

test.each(Object.entries(JSON.parse(stored('tokens.json'))))(
  'the stored token of %s replays',
  async (name, replay) => {
    const { results } = await uvscope.race(join('bench/races/rare', name), { replay, trials: 3 });
    expect(results[0].outcomes[0].stdout).toContain('BUG');
  },
);
