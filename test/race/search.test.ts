import { readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, cliJson, folder, ROOT, script } from '../support/child';
import { EXACT, uvscope } from '../support/library';
import { CONFIG, explored, generate, programs } from './programs';

const isBug = ({ stdout, exitCode }) => stdout.includes('BUG') || exitCode === 7;
const brief = ({ api, kind, site }) => `${api} ${kind} ${site.line}`;
const briefly = ({ held, overtakenBy }) => [held, ...overtakenBy.slice(0, 1)].map(brief);

/** A loaded machine may upset the run that a search is planned from, so each may take a few. */
const RETRY = { retry: 2 };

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

describe('each kind of event can be held, and then runs in its own phase', () => {
  const KINDS = {
    'stat job': "require('node:fs').stat('.', done)",
    'pbkdf2 job': "require('node:crypto').pbkdf2('a', 'b', 1, 8, 'sha1', done)",
    'gzip job': "require('node:zlib').gzip('a', done)",
    'lookup job': "require('node:dns').lookup('localhost', done)",
    'spawn exit':
      "require('node:child_process').spawn('true', { stdio: 'ignore' }).on('exit', done)",
    'spawn read':
      "require('node:child_process').spawn('sh', ['-c', 'echo; exec sleep 0.5'], { stdio: ['ignore', 'pipe', 'ignore'] }).stdout.once('data', done)",
    'watch read':
      "const w = require('node:fs').watch(__filename, () => { w.close(); done(); }); require('node:fs').utimesSync(__filename, 1, 1)",
    'bind read':
      "const s = require('node:dgram').createSocket('udp4', () => { s.close(); done(); }); s.bind(0, '127.0.0.1', () => s.send('a', s.address().port, '127.0.0.1'))",
    'Worker message':
      "new (require('node:worker_threads').Worker)('require(`node:worker_threads`).parentPort.postMessage(1); setTimeout(() => {}, 800)', { eval: true }).on('message', done)",
    'once signal':
      "process.once('SIGUSR2', done); require('node:child_process').spawn('sh', ['-c', 'sleep 0.1; kill -USR2 ' + process.pid], { stdio: 'ignore' })",
  };

  test.each(Object.entries(KINDS))('%s', RETRY, async (name, source) => {
    const path = script(`const { host } = require(${JSON.stringify(ROOT)}); host.attach();
      ${source};
      const timer = setTimeout(() => console.log('timer'), 400), stay = setTimeout(() => {}, 5000);
      function done() { console.log(host.where().phase); clearTimeout(timer); clearTimeout(stay); }`);
    const phase = EXACT ? 'poll' : 'unknown';
    const { outcomes } = await explored(path, { trials: 5 });
    const rare = outcomes.find(({ usual }) => !usual);
    expect(outcomes.find(({ usual }) => usual).stdout).toBe(`${phase}\n`);
    expect(rare).toMatchObject({ stdout: `timer\n${phase}\n`, replayed: { count: 6, trials: 6 } });
    const [held, overtaker] = briefly(rare.swap);
    expect([held.split(' ').slice(1), overtaker]).toEqual([
      [name.split(' ')[1], '2'],
      'setTimeout timer 3',
    ]);
  });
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

test('a hold is released at exit, and the loop does not end without its event', async () => {
  const path = script(
    `require('node:fs').stat('.', () => {}); setImmediate(() => setImmediate(process.exit));`,
  );
  const replay = 'v2.600000+start,script.cjs::stat:job1,600000';
  const { results } = await uvscope.race(path, { replay, trials: 2 });
  expect(results).toMatchObject([{ applied: 2, outcomes: [{ exitCode: 0, timedOut: false }] }]);
});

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
