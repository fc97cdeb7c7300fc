import { readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, cliJson, folder, ROOT, script } from '../support/child';
import { uvscope } from '../support/library';
import { briefly, CONFIG, RETRY } from './programs';

describe('a token', () => {
  const unrelated = (i) => `test('other ${i}', () => new Promise((resolve) => load(resolve)));\n`;
  const suite = (before = '') => `const { test } = require('node:test');
    const { load } = require('./config');
    ${before}
    test('loads', async () => require('node:assert').equal(await new Promise(load), 1));`;

  test(
    'survives shifted lines, other tests and another folder, and gates the fix',
    RETRY,
    async () => {
      const cwd = folder({ 'old/config.js': CONFIG, 'old/a.test.js': suite() });
      const found = await cliJson(
        ['race', '--explore', '-n', '4', '--by', 'exit-code', 'old/a.test.js'],
        { cwd },
      );
      const { replay, failure } = found.json.results[0].outcomes.find(({ usual }) => !usual);
      expect(replay).toMatch(/^v2\.750\+late,config\.js:load:stat:job1@\w+,\d+$/);
      expect(failure).toMatch(/undefined == 1/);
      expect(found.stdout.replace(/\s+/g, ' ')).toMatch(
        /! .*undefined == 1.* `stat` at old\/config.js:4 usually finishes first\. Here `setTimeout` at old\/config.js:5 overtook it/,
      );

      renameSync(join(cwd, 'old'), join(cwd, 'new é'));
      const check = async (config) => {
        writeFileSync(join(cwd, 'new é/config.js'), `// shifted\n\n${config}`);
        const { code, json, stdout } = await cliJson(
          [
            'race',
            '--replay',
            replay,
            '--check',
            '-n',
            '2',
            '--by',
            'exit-code',
            'new é/a.test.js',
          ],
          { cwd },
        );
        return [
          code,
          json.results[0].failed,
          json.results[0].applied,
          /never occurred/.test(stdout),
        ];
      };
      writeFileSync(join(cwd, 'new é/a.test.js'), suite([1, 2, 3].map(unrelated).join('')));
      expect(await check(CONFIG)).toEqual([1, 2, 2, false]);
      const fixed =
        "exports.load = function load(done) { require('node:fs').stat(__filename, () => done(1)); };";
      expect(await check(fixed)).toEqual([0, 0, 2, false]);
      expect(await check('exports.load = (done) => done(1);')).toEqual([2, 0, 0, true]);
    },
  );

  test.each(['v2', 'v2.750+', 'v2.750+soon,a,1', 'v2.750+late,a b,1', 'v3.750'])(
    '%s is refused',
    async (replay) => {
      await expect(uvscope.race(script(''), { replay })).rejects.toMatchObject({
        code: 'ERR_UVSCOPE_INVALID_ARG_VALUE',
      });
    },
  );
});

test('--check fails if any trial does, with or without a search', async () => {
  const code = async (source) => (await cli(['race', '--check', '-n', '2', script(source)])).code;
  const sources = ['', 'process.exit(3)', "process.kill(process.pid, 'SIGTERM')"];
  expect(await Promise.all(sources.map(code))).toEqual([0, 1, 1]);
});

const VITEST_RUNS = !process.version.startsWith('v18.');

test.runIf(VITEST_RUNS)(
  "under vitest, the lines are the source's and the runner's own work is left out",
  RETRY,
  async () => {
    const cwd = folder({
      'a.spec.ts': `import { stat } from 'node:fs';
      import { expect, test } from 'vitest';
      interface Config {
        ready: boolean;
      }

      test('ready', async () => {
        const config: Config = { ready: false };
        stat('.', () => { config.ready = true; });
        await new Promise((resolve) => setTimeout(resolve, 300));
        expect(config.ready).toBe(true);
      });`,
    });
    symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
    const flags = ['--explore', '-n', '2', '--by', 'exit-code', '--timeout', '60s'];
    const { json } = await cliJson(['race', ...flags, 'npx', 'vitest', 'run'], { cwd });
    const [{ outcomes, coverage }] = json.results;
    const { swap, failure } = outcomes.find(({ usual }) => !usual);
    expect([briefly(swap), coverage.events]).toEqual([['stat job 9', 'setTimeout timer 10'], 2]);
    expect(failure).toMatch(/^AssertionError: expected false to be true/);
  },
);

test('the recipe of docs/flaky.md finds, replays and proves', RETRY, async () => {
  const page = readFileSync(join(ROOT, 'docs/flaky.md'), 'utf8');
  const blocks = [...page.matchAll(/^```js\n(\/\/ ([\w.]+).*?\n.*?)^```/gms)].map((m) => [
    m[2],
    m[1],
  ]);
  const [find, prove] = [...page.matchAll(/^\$ uvscope (race .*)$/gm)].map((m) => m[1].split(' '));
  const cwd = folder(Object.fromEntries(blocks.slice(0, 2)));
  const { stdout } = await cli(find, { cwd });
  const sentence = /`stat` at .*? overtook it\./;
  const flat = (text) => text.replace(/\s+/g, ' ');
  expect(sentence.exec(flat(stdout))[0]).toBe(sentence.exec(flat(page))[0]);
  expect(stdout).toContain(prove.find((word) => word.startsWith('v2.')));
  expect((await cli(prove, { cwd })).code).toBe(1);
  writeFileSync(join(cwd, blocks[2][0]), blocks[2][1]);
  expect((await cli(prove, { cwd })).code).toBe(0);
});

test('a skipped timers pass does not keep out a timer that a slow callback made overdue', async () => {
  const path = script(`setTimeout(() => {}, 100);
    setImmediate(function slow() {
      setTimeout(() => console.log('timer'));
      setImmediate(() => console.log('immediate'));
      for (const end = performance.now() + 150; performance.now() < end; );
    });`);
  const replay = 'v2.750+skip,script.cjs::setTimeout:timer1,0';
  const { results } = await uvscope.race(path, { replay, trials: 2 });
  expect(results[0].outcomes).toMatchObject([{ stdout: 'timer\nimmediate\n' }]);
});
