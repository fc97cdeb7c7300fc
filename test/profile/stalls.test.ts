import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cliJson, folder, ROOT, script } from '../support/child';
import { EXACT, uvscope } from '../support/library';

const SPIN = 'const end = Date.now() + 250; while (Date.now() < end);';
const profile = (source, options) =>
  uvscope.profile(script(source), { thresholdMs: 150, ...options });

/**
 * The stall that `name` had most of. A loaded machine may add others, and the start of pending is
 * known only to within a sample, so a stall there may have one sample of the function before it.
 */
function stallIn({ stalls }, name) {
  const share = ({ frames }) => frames.find((frame) => frame.name === name)?.total ?? 0;
  return stalls.filter(share).sort((a, b) => share(b) - share(a))[0];
}

test.runIf(EXACT)('a blocker in each of six places is named, with its phase and line', async () => {
  const path = script(
    `function timers() { ${SPIN} }
    function check() { ${SPIN} }
    function poll() { ${SPIN} }
    function pending() { ${SPIN} }
    function close() { ${SPIN} }
    async function chain() { const end = Date.now() + 250; while (Date.now() < end) await 0; }
    const http = require('node:http');
    const wait = () => new Promise((done) => setTimeout(done, 20));
    const server = http.createServer((request, response) => { if (request.url === '/slow') poll(); response.end(); });
    const agent = new http.Agent({ keepAlive: true });
    const get = (path) => new Promise((done) =>
      http.get({ host: '127.0.0.1', port: server.address().port, path, agent }, (r) => r.resume().on('end', done)));
    server.listen(0, '127.0.0.1', async () => {
      await get('/'); await wait(); await get('/slow'); await wait();
      setImmediate(check); await wait(); await wait(); await chain(); await wait();
      // Pending follows timers with no entry between, so these two share a span.
      setTimeout(() => {
        timers();
        require('node:net').connect('/nonexistent').on('error', pending).on('close', close);
        agent.destroy(); server.close();
      });
    });`,
    'été dir/six.js',
  );
  const { json, stdout, code } = await cliJson(['profile', path]);
  for (const [i, name] of ['timers', 'check', 'poll', 'pending', 'close', 'chain'].entries()) {
    const { phase, cause, durationNs, frames, stuck } = stallIn(json, name);
    const expected = name === 'chain' ? ['timers', 'promise jobs'] : [name, 'one callback'];
    expect([phase, cause, stuck, durationNs > 200e6]).toEqual([...expected, false, true]);
    expect(frames[0]).toMatchObject({ name, file: path, line: i + 1 });
    expect(stdout).toContain(`six.js:${i + 1}`);
  }
  expect([code, json.phases.pending, json.formatVersion]).toEqual([0, null, 1]);
  expect(stdout).toContain('timers + pending');
});

describe('the cause', () => {
  const QUICK =
    'function culprit() { const end = performance.now() + 0.5; while (performance.now() < end); }';
  test.each([
    [
      'ticks',
      'main',
      `${QUICK} (function again(n) { culprit(); if (n) process.nextTick(again, n - 1); })(1000);`,
    ],
    ['one callback', 'outside', `process.on('beforeExit', function culprit() { ${SPIN} });`],
  ])('is %s in %s', async (cause, phase, source) => {
    expect(stallIn(await profile(source), 'culprit')).toMatchObject({ cause, phase });
  });
});

test('sleep, a wait for a child and the loading of modules are not stalls', async () => {
  const dir = folder({
    'slow.js': 'for (const end = Date.now() + 1200; Date.now() < end; );',
    'main.js':
      "require('./slow'); setTimeout(() => require('node:child_process').spawn('sleep', ['1.2'], { stdio: 'ignore' }), 1200);",
  });
  const result = await uvscope.profile(join(dir, 'main.js'), { thresholdMs: 800 });
  expect(result).toMatchObject({ stalls: [], spinning: null, complete: true, stopped: false });
  expect(result.pollWait.totalNs).toBeGreaterThan(1.5e9);
});

test.each(['--sourcemap', '--sourcemap=inline'])(
  'lines go through a source map (%s)',
  async (flag) => {
    const source = `interface Unused {\n  a: 1;\n}\n\nfunction culprit(end: number): number {\n  let n = 0;\n  type T = 1;
  while (++n % 1e6 || Date.now() < end);\n  return n;\n}\nsetImmediate(() => culprit(Date.now() + 300));\n`;
    const cwd = folder({ 'src/a pp.ts': source });
    const esbuild = join(ROOT, 'node_modules/.bin/esbuild');
    execFileSync(
      esbuild,
      [
        'src/a pp.ts',
        flag,
        '--format=cjs',
        '--minify-identifiers',
        '--outfile=out/app.js',
        '--log-level=error',
      ],
      { cwd },
    );
    const result = await uvscope.profile(join(cwd, 'out/app.js'));
    const frame = stallIn(result, 'culprit').frames[0];
    expect(frame).toMatchObject({
      name: 'culprit',
      file: join(cwd, 'src/a pp.ts'),
      line: 5,
      hotLine: 8,
    });
  },
);

test("a broken source map leaves the file's own lines", async () => {
  const path = script(`setImmediate(function culprit() { ${SPIN} });\n//# sourceMappingURL=map`);
  writeFileSync(join(path, '../map'), '{');
  expect(stallIn(await uvscope.profile(path), 'culprit').frames[0]).toMatchObject({
    file: path,
    line: 1,
  });
});

test('stalls in later parts of a run have their stacks, and all are counted', async () => {
  const result = await profile(
    `let left = 130;
    setImmediate(function early() { const end = Date.now() + 12; while (Date.now() < end); setImmediate(--left ? early : late); });
    function late() { ${SPIN} }`,
    { thresholdMs: 10 },
  );
  expect([result.stalls.length < 120, result.stallCount > 130]).toEqual([true, true]);
  expect(stallIn(result, 'late').iteration).toBe(131);
});
