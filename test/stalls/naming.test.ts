import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folder, ROOT, run, script } from '../support/child';
import { uvscope } from '../support/library';
import { project } from '../support/programs';
import { BLOCKERS, busy, stallIn } from './blockers';

/** A preload that prints each stall. */
const PRINTER = `require(${JSON.stringify(ROOT)}).host.onStall((stall) =>
  require('node:fs').writeSync(1, JSON.stringify(stall) + '\\n'), { thresholdMs: 20 });`;

const WAYS = {
  async onStall(path, flags = [], options = {}) {
    const { stdout, ...ending } = await run([...flags, '-r', script(PRINTER), path], options);
    expect(ending).toEqual({ stderr: '', code: 0, signal: null });
    return stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  },
  async profile(path, flags = [], options = {}) {
    const args = ['profile', '--json', '-', '-t', '20', process.execPath, ...flags, path];
    return JSON.parse((await run([join(ROOT, 'dist/cli/main.js'), ...args], options)).stdout)
      .stalls;
  },
};

describe.each(Object.entries(WAYS))('%s', (_, stallsOf) => {
  test.each(Object.entries(BLOCKERS))('names %s', async (_, [source, cause, hotLine, calling]) => {
    const path = script(`${source}\nsetTimeout(culprit, 50);`);
    const stall = stallIn(await stallsOf(path), 'culprit');
    const line = source.split('\n').findIndex((text) => text.includes('function culprit')) + 1;
    expect(stall).toMatchObject({ cause, stuck: false, threadId: 0, site: { file: path, line } });
    expect(stall.frames[0]).toMatchObject({
      name: 'culprit',
      ...(hotLine && { hotLine }),
      ...(calling && { calling }),
    });
    expect(stall.gcShare > 0.5).toBe(cause === 'garbage collection');
  });

  test("gives each stall its own line, and never an inlined function's", async () => {
    const path = script(`function work(kind) {
      if (kind === 'long') ${busy(500)}
      else if (kind === 'short') ${busy(100)}
      else for (const end = performance.now() + 300; performance.now() < end; );
    }
    const next = (kind, ...rest) => kind && setTimeout(() => [work(kind), next(...rest)], 20);
    next('long', 'short', 'inlined');`);
    const stalls = (await stallsOf(path)).filter(({ site }) => site?.name === 'work');
    expect(
      stalls.sort((a, b) => a.timeNs - b.timeNs).map(({ frames }) => frames[0].hotLine),
    ).toEqual([2, 3, 4]);
  });

  test('names a loop that has been inlined into its caller', async () => {
    const path =
      script(`function inner(n) { let x = 0; for (let i = 0; i < n; i++) x = (x * 31 + i) | 0; return x; }
      function outer(n) { return inner(n) + 1; }
      for (let i = 0; i < 1e5; i++) outer(10);
      setTimeout(() => outer(2e8), 300);`);
    const stalls = await stallsOf(path);
    expect(
      stallIn(stalls, 'inner')
        .frames.map(({ name }) => name)
        .slice(0, 2),
    ).toEqual(['inner', 'outer']);
  });

  test("gives an addon's function no other's name", async () => {
    const path = script(`const loop = new (require(${JSON.stringify(ROOT)}).Loop)();
      setTimeout(function culprit() { loop.setTimeout(() => {}, 300); loop.run(); }, 20);`);
    const { frames } = stallIn(await stallsOf(path), 'culprit');
    expect(frames.filter(({ calling, file }) => calling || file === '')).toEqual([]);
  });

  test('keeps the loading of modules apart, but not a lazy one', async () => {
    const cwd = folder({
      'slow.cjs': busy(300),
      'slow.mjs': busy(300),
      'lazy.mjs': `function late() { ${busy(300)} } late();`,
      'main.mjs':
        "import './slow.cjs'; import './slow.mjs'; setTimeout(() => import('./lazy.mjs'), 50);",
    });
    const stalls = (await stallsOf(join(cwd, 'main.mjs'))).filter(
      ({ durationNs }) => durationNs > 250e6,
    );
    expect(stalls.map(({ site }) => site.name)).toEqual(['late']);
  });

  test("an entry's own work is a stall", async () => {
    for (const name of ['main.cjs', 'main.mjs']) {
      const path = script(`function culprit() { ${busy(300)} } culprit();`, name);
      expect(stallIn(await stallsOf(path), 'culprit').site.file).toBe(path);
    }
  });

  test.each([
    ['a loop', busy(300)],
    ['one native call', 'JSON.parse(text);'],
  ])("follows a loader's map that is only in memory, for %s", async (_, body) => {
    const options = project({
      'app.ts': `interface Unused { a: 1 }\nconst text: string = '[' + ' '.repeat(2e8) + '1]';\n\nfunction culprit(): void { ${body} }\nsetTimeout(culprit, 300);`,
    });
    const path = join(options.cwd, 'app.ts');
    const stalls = await stallsOf(path, ['--require', 'tsx/cjs'], options);
    expect(stallIn(stalls, 'culprit').site).toEqual({ name: 'culprit', file: path, line: 4 });
  });

  test("tells a bundle's dependencies from its own code, by a large map", async () => {
    const filler = Array.from({ length: 3000 }, (_, i) => `exports.f${i} = (a) => a + ${i};`).join(
      '\n',
    );
    const cwd = folder({
      'node_modules/slow/index.js': `exports.block = function block() { ${busy(300)} };\n${filler}`,
      'app.js':
        "\nconst slow = require('slow');\nsetTimeout(function culprit() { slow.block(); }, 20);",
    });
    const flags = ['--bundle', '--sourcemap', '--outfile=out/app.js', '--log-level=error'];
    execFileSync(join(ROOT, 'node_modules/.bin/esbuild'), ['app.js', ...flags], { cwd });
    const { site, frames } = stallIn(await stallsOf(join(cwd, 'out/app.js')), 'culprit');
    expect([site.file, site.line, frames[0].package]).toEqual([join(cwd, 'app.js'), 3, 'slow']);
  });
});

describe.each([[[]], [['--enable-source-maps']]])('a source map, with %j', (flags) => {
  // `AAIA` maps the start of a line to line 5 of the first source.
  test.each([
    [{ sources: ['turbopack://[project]/a.ts'] }, 'turbopack://[project]/a.ts', 5],
    [{ sources: ['src/100%/a.ts'] }, './src/100%/a.ts', 5],
    [{ sources: ['src/c#/a.ts'] }, './src/c#/a.ts', 5],
    [{ sources: ['a%20b.ts'], sourceRoot: 'src/' }, './src/a b.ts', 5],
    [{ mappings: 'A;AAIA' }, './app.js', 1],
    [{ mappings: 'AAIA,C' }, './app.js', 1],
    [{ mappings: ';AAIA' }, './app.js', 1],
    [{ mappings: 'AEIA' }, './app.js', 1],
    [{ mappings: 7 }, './app.js', 1],
  ])('of %j gives the source, or else the generated place', async (fields, file, line) => {
    const cwd = folder({
      'app.js': `setTimeout(function culprit() { ${busy(100)} });\n//# sourceMappingURL=app.js.map`,
      'app.js.map': JSON.stringify({
        version: 3,
        sources: ['a.ts'],
        names: [],
        mappings: 'AAIA',
        ...fields,
      }),
    });
    const { site } = stallIn(await WAYS.onStall(join(cwd, 'app.js'), flags), 'culprit');
    expect(site).toMatchObject({ file: file.startsWith('./') ? join(cwd, file) : file, line });
  });
});

test('a map that is a pipe does not hold up the report', async () => {
  const path = script(`setTimeout(function culprit() { ${busy(200)} });\n//# sourceMappingURL=map`);
  execFileSync('mkfifo', [join(path, '../map')]);
  expect(stallIn((await uvscope.profile(path)).stalls, 'culprit').site.file).toBe(path);
});

test('a script with a BOM and CRLF has its own lines', async () => {
  const path = script('', 'é dir/app.js');
  writeFileSync(
    path,
    `\ufeff// first\r\n\r\nsetTimeout(function café() {\r\n${busy(200)}\r\n});\r\n`,
  );
  const { site, frames } = stallIn(await WAYS.onStall(path), 'café');
  expect([site.file, site.line, frames[0].hotLine]).toEqual([path, 3, 4]);
});
