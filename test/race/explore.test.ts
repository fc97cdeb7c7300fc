import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, inChild, ROOT, run, script } from '../support/child';
import { uvscope } from '../support/library';
import { CONFIG, generate } from './programs';

/** `outcome` gives what a search resolved with, or the main parts of its error. */
const SETUP = `const { explore, host } = require(ROOT);
const assert = require('node:assert');
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const racy = async () => {
  let done = false;
  const stat = fs.promises.stat('.').then(() => { done = true; });
  await sleep(200);
  assert.ok(done, 'not done');
};
const pair = () => Promise.all([fs.promises.stat('.'), fs.promises.lstat('.')]);
const LONG = { budgetMs: 60_000 };
const warnings = [];
process.removeAllListeners('warning').on('warning', ({ message }) => warnings.push(message));
const outcome = (search) => search.catch(({ code, cause, swap, replay, message }) => ({ code, cause: cause?.message, swap, replay, message }));
`;
const child = (body) => inChild(`${SETUP} (async () => { ${body} })();`);

test('a race rejects with what swapped, and its token replays it', async () => {
  const [found, again] = await child(`const found = await outcome(explore(racy, LONG));
    print(found);
    print(await outcome(explore(racy, { replay: found.replay })));`);
  expect(found).toMatchObject({
    code: 'ERR_UVSCOPE_RACE',
    cause: 'not done',
    swap: { held: { api: 'stat', site: { name: 'racy' } }, overtakenBy: [{ api: 'setTimeout' }] },
  });
  expect(found.message).toContain(`{ replay: '${found.replay}' }`);
  expect(again).toEqual(found);
});

test('a replay whose event never occurs is not complete, and warns', async () => {
  const printed = await child(`const replay = 'v2.750+late,script.cjs:pair:stat:job1,5';
    print([await explore(pair, { replay }), await explore(() => {}, { replay })]);
    await sleep(1);
    print(warnings);`);
  expect(printed).toEqual([
    [
      { trials: 1, complete: true },
      { trials: 1, complete: false },
    ],
    [expect.stringMatching(/never occurred/)],
  ]);
});

test('a failure that no hold caused is not blamed on one', async () => {
  const printed = await child(`let calls = 0;
    print(await outcome(explore(() => assert.fail('always'))));
    print(await outcome(explore(async () => { await pair(); assert.equal(++calls, 1, 'state'); }, LONG)));`);
  expect(printed).toMatchObject([
    { code: 'ERR_ASSERTION', message: 'always' },
    { code: 'ERR_UVSCOPE_NOT_REPEATABLE', cause: 'state' },
  ]);
});

test('an exception in a callback, and a function that never settles, are failures', async () => {
  const printed = await child(`const after = (late) => () => new Promise((resolve) => {
      const timer = setTimeout(() => { resolve = () => {}; late(); }, 200);
      fs.stat('.', () => { clearTimeout(timer); resolve(); });
    });
    print(await outcome(explore(after(() => assert.fail('thrown')), LONG)));
    print(await outcome(explore(after(() => {}), LONG)));`);
  expect(printed).toMatchObject([
    { code: 'ERR_UVSCOPE_RACE', cause: 'thrown' },
    { code: 'ERR_UVSCOPE_RACE', cause: expect.stringMatching(/had not finished/) },
  ]);
});

test('only what the function starts is held, and nothing is left behind', async () => {
  const printed = await child(`const { executionAsyncId } = require('node:async_hooks');
    const state = async () => [await Promise.resolve().then(executionAsyncId), process.listenerCount('exit'),
      process.hasUncaughtExceptionCaptureCallback(), process.getActiveResourcesInfo()];
    await new Promise(setImmediate);
    await sleep(1);
    const before = await state();
    let stopped = false;
    const others = (async () => { while (!stopped) await pair(); })();
    print(await explore(() => sleep(2), LONG));
    stopped = true;
    await others;
    print((await explore(pair, LONG)).complete);
    await sleep(1);
    print([before, await state()]);`);
  expect(printed.slice(0, 2)).toEqual([{ trials: 1, complete: true }, true]);
  expect(printed[2][1]).toEqual(printed[2][0]);
});

test('a budget that cuts the search short warns, and a limit or a signal does not', async () => {
  const printed = await child(`const controller = new AbortController();
    print(await explore(pair, { trials: 2, ...LONG }));
    print(await explore(() => { controller.abort(); return pair(); }, { signal: controller.signal }));
    print(await explore(racy, { budgetMs: 1 }));
    await sleep(1);
    print(warnings);`);
  expect(printed).toEqual([
    ...[2, 1, 1].map((trials) => ({ trials, complete: false })),
    [expect.stringMatching(/did not try everything.*Tried 0 of \d single changes.*budgetMs/)],
  ]);
});

test('overlapping searches take turns, and one inside another is refused', async () => {
  const printed =
    await child(`const all = await Promise.all([racy, pair, racy].map((each) => outcome(explore(each, LONG))));
    print(all.map(({ code, complete }) => code ?? complete));
    print((await outcome(explore(() => explore(pair)))).code);`);
  expect(printed).toEqual([
    ['ERR_UVSCOPE_RACE', true, 'ERR_UVSCOPE_RACE'],
    'ERR_UVSCOPE_NESTED_SEARCH',
  ]);
});

test('it works under fake timers, and sees real ones again after them', async () => {
  const printed =
    await child(`const clock = require(ROOT + '/node_modules/@sinonjs/fake-timers').install({ toNotFake: ['nextTick'] });
    print((await explore(async () => { const slept = sleep(5000); clock.tick(5000); await slept; await pair(); }, LONG)).complete);
    clock.uninstall();
    print((await outcome(explore(racy, LONG))).code);`);
  expect(printed).toEqual([true, 'ERR_UVSCOPE_RACE']);
});

test('no generated program is blamed', async () => {
  const paths = Array.from({ length: 12 }, (_, i) => script(generate(100 + i)));
  const printed = await child(`for (const path of ${JSON.stringify(paths)}) {
      print(await outcome(explore(require(path), { trials: 15, ...LONG })));
    }`);
  expect(printed.filter(({ trials }) => !trials)).toEqual([]);
  expect(printed.filter(({ trials }) => trials === 15).length).toBeGreaterThan(5);
});

test.each([
  [[1], 'ERR_UVSCOPE_INVALID_ARG_TYPE'],
  [[() => {}, { trials: 0 }], 'ERR_UVSCOPE_OUT_OF_RANGE'],
  [[() => {}, { replay: 'v1.dt.0.100.0.750' }], 'ERR_UVSCOPE_INVALID_ARG_VALUE'],
])('explore(%o) is refused', async (args, code) => {
  await expect(uvscope.explore(...args)).rejects.toMatchObject({ code });
});

const RUNNERS = {
  'node:test': [],
  Jest: ['jest/bin/jest.js', '--rootDir', '.', '--config', '{}'],
  Mocha: ['mocha/bin/mocha.js'],
  vitest: ['vitest/vitest.mjs', 'run', '--globals'],
};

test.for(Object.entries(RUNNERS))(
  'its error reads well in %s',
  { retry: 2 },
  async ([name, [bin, ...args]], { skip }) => {
    skip(name === 'vitest' && process.version.startsWith('v18.'), 'vitest needs Node 20');
    const cwd = folder({
      'config.js': CONFIG,
      'a.test.js': `const { explore } = require('uvscope');
      ${bin ? '' : "const { it } = require('node:test');"}
      it('loads', () => explore(async () => require('node:assert').equal(await new Promise(require('./config').load), 1)));
      it('waits', () => explore(() => require('node:fs/promises').readFile(__filename)));`,
    });
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(ROOT, join(cwd, 'node_modules/uvscope'));
    const runner = bin ? [join(ROOT, 'node_modules', bin), ...args] : [];
    const { stdout, stderr, code } = await run([...runner, 'a.test.js'], {
      cwd,
      env: { NO_COLOR: '1' },
    });
    const output = stdout + stderr;
    expect(output).toMatch(
      /Found a race\. `stat` at config.js:4 usually finishes first\. Here `setTimeout` at config.js:5/,
    );
    expect(output).toMatch(
      /undefined == 1.*replay: 'v2\.750\+late,config\.js:load:stat:job1@\w+,200'.*a\.test\.js:3/s,
    );
    expect([code, /(1 pass|pass 1)/.test(output)]).toEqual([1, true]);
  },
);
