import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliJson, folder, ROOT, script } from '../support/child';
import { briefly, CONFIG, explored, generate, isBug, programs, RETRY } from './programs';

test.each([...programs('rare'), ...programs('kinds')])(
  'exploring finds %s',
  RETRY,
  async (path) => {
    // Stopping after the counted trials spares those that would choose the best token.
    const controller = new AbortController();
    const onProgress = (done, total) => done === total && controller.abort();
    const { outcomes } = await explored(path, { trials: 8, signal: controller.signal, onProgress });
    expect(outcomes.find(isBug)?.replay).toMatch(/^v2\.750/);
  },
);

test.each(programs('sound'))('exploring does not blame %s', async (path) => {
  const { outcomes } = await explored(path, { trials: 12, jobs: 2 });
  expect(outcomes).toMatchObject([{ exitCode: 0, usual: true, swap: null }]);
});

test.each([1, 2, 3])('nor the generated program of seed %i', async (seed) => {
  const { outcomes, coverage } = await explored(script(generate(seed)), { trials: 10, seed });
  expect(outcomes).toMatchObject([{ exitCode: 0, stderr: '' }]);
  expect(coverage.singles.tried).toBeGreaterThan(coverage.missed);
});

test.each([
  ['kinds/fs-fs.js', /^stat job/, /^readFile job/],
  ['kinds/write-close.js', /^write job/, /^close job/],
  ['kinds/child-exit.js', /^spawn read/, /^spawn exit/],
  ['rare/one-pass.js', /^setImmediate immediate 3/, /^setTimeout timer 4/],
])('the swap of %s is the one to fix', { retry: 4 }, async (name, held, overtaker) => {
  const { outcomes } = await explored(join('bench/races', name), { trials: 8 });
  expect(briefly(outcomes.find(isBug).swap)).toEqual([
    expect.stringMatching(held),
    expect.stringMatching(overtaker),
  ]);
});

test('one race among hundreds of awaited operations is found at once', async () => {
  const cwd = folder({
    'config.js': CONFIG,
    'a.js': `(async () => {
      const watchdog = setTimeout(() => process.exit(1), 60_000);
      for (let i = 0; i < 300; i++) await require('node:fs/promises').stat('.');
      require('./config').load((config) => process.exit(config ? 0 : 7));
    })();`,
  });
  const { outcomes, coverage } = await explored(join(cwd, 'a.js'), { trials: 4 });
  expect(briefly(outcomes.find(isBug).swap)).toEqual(['stat job 4', 'setTimeout timer 5']);
  expect(coverage).toMatchObject({ complete: false, truncated: false });
  expect([coverage.events > 300, coverage.contested < 6]).toEqual([true, true]);
});

test('an event is held for as many beats of a timer as it takes', RETRY, async () => {
  const path = script(`let done; require('node:fs').stat('.', () => { done = true; });
    (async () => {
      for (let i = 0; i < 10; i++) await new Promise((resolve) => setTimeout(resolve, 10));
      if (!done) process.exit(7);
    })();`);
  const { outcomes } = await explored(path, { trials: 6 });
  expect(briefly(outcomes.find(isBug).swap)).toEqual(['stat job 1', 'setTimeout timer 3']);
});

test('an event that must come between two others is found', RETRY, async () => {
  // The file is empty only between the truncation and the write.
  const path = script(`const fs = require('node:fs'), file = __filename + process.pid;
    fs.writeFileSync(file, 'old');
    const fd = fs.openSync(file);
    fs.read(fd, (_, length) => length || process.exit(7));
    setTimeout(() => fs.truncate(file, () => setTimeout(() => fs.writeFileSync(file, 'new'), 50)), 50);`);
  expect((await explored(path)).outcomes.find(isBug).swap.held).toMatchObject({ api: 'read' });
});

test('a search ends when all has been tried, and says how much that was', async () => {
  const path = script(
    "require('node:fs').stat('.', () => {}); require('node:fs').lstat('.', () => {});",
  );
  const [all, some] = await Promise.all(
    [[], ['-n', '2']].map((flags) => cliJson(['race', '--explore', ...flags, path])),
  );
  const [{ trials, coverage }] = all.json.results;
  expect([coverage.complete, trials]).toEqual([
    true,
    1 + coverage.singles.known + coverage.pairs.known,
  ]);
  expect(all.stdout.replaceAll('\n', ' ')).toMatch(
    /overtake: \d of 2\. Tried all \d single changes/,
  );
  expect(some.stdout.replaceAll('\n', ' ')).toMatch(/not complete.*Tried 1 of \d single.*Raise -n/);
});

test('a kind of hold that the system lacks is left out, and named', async () => {
  const load = (name) => createRequire(import.meta.url)(join(ROOT, 'dist/race/search', name));
  const [{ Search }, { Log }, { coverageSentences }] = ['search', 'run', 'words'].map(load);
  const [search, log] = [new Search(750, ['exit']), new Log()];
  const rivals = { timers: [], work: true, channels: false, signature: '' };
  for (const kind of ['exit', 'message']) {
    const event = {
      name: kind,
      subject: { kind, resource: '' },
      holdable: true,
      rivals,
      during: [],
      timeMs: 0,
    };
    log.add({ type: 'event', event });
  }
  search.learn(search.next(), log, true);
  expect([search.next().changes[0].event, search.next()]).toEqual(['message', undefined]);
  expect(coverageSentences(search.coverage).at(-1)).toMatch(/cannot hold .*: exit\./);
});

test('a long timeout is a watchdog until --max-delay reaches it', async () => {
  const path = script(
    "const t = setTimeout(() => process.exit(7), 1500); require('node:fs').stat('.', () => clearTimeout(t));",
  );
  const codes = async (options) =>
    (await explored(path, options)).outcomes.map(({ exitCode }) => exitCode).sort();
  const controller = new AbortController();
  const once = {
    trials: 2,
    signal: controller.signal,
    onProgress: (done) => done === 2 && controller.abort(),
  };
  expect([await codes(), await codes({ maxDelayMs: 2000, ...once })]).toEqual([[0], [0, 7]]);
});

test('a slow child is found, though the parent waits for nothing of it', RETRY, async () => {
  const cwd = folder({
    'child.js': "require('node:fs').writeFileSync(process.argv[2], '');",
    'a.js': `const file = __dirname + '/' + process.pid;
      require('node:child_process').fork(__dirname + '/child.js', [file]);
      setTimeout(() => { process.exitCode = require('node:fs').existsSync(file) ? 0 : 7; }, 600);`,
  });
  const { outcomes } = await explored(join(cwd, 'a.js'), { trials: 8 });
  expect(outcomes.find(isBug).swap.held).toMatchObject({
    kind: 'thread',
    site: { file: join(cwd, 'child.js') },
  });
});
