// Runs the examples in the README and docs/. A `js` block whose first line is `// NAME` is a file, and
// a `console` block is a command with its output. After `console`, these words may follow:
//   libuv<1.45, libuv>=1.45   the output is that of such a libuv
//   varies                    the output differs from run to run, so only its first line of text is compared
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, folder, ROOT, run } from '../support/child';
import { EXACT, TIMERS_LAST } from '../support/library';

const pages = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];

/** Hides times and versions, and the spacing that depends on them. */
const steady = (text) =>
  text
    .replace(/\d+\.\d+(\.\d+)?( [nµm]?s\b)?|\d+ [nµm]?s\b/g, '#')
    .replace(/ +/g, ' ')
    .trim();

const read = (page) => readFileSync(join(ROOT, page), 'utf8');

describe.each(pages.filter((page) => read(page).includes('```console')))('%s', (page) => {
  const markdown = read(page);
  const files = Object.fromEntries(
    [...markdown.matchAll(/^```js\n(\/\/ (\S+\.[cm]?js)\n.*?)^```/gms)].map((m) => [m[2], m[1]]),
  );

  for (const [, words, line, shown] of markdown.matchAll(
    /^```console(.*?)\n\$ (.*?)\n(.*?)^```/gms,
  )) {
    const applies = EXACT && !words.includes(TIMERS_LAST ? 'libuv<' : 'libuv>=');
    test.runIf(applies)(`${line}${words}`, async () => {
      const cwd = folder(files);
      mkdirSync(join(cwd, 'node_modules'));
      symlinkSync(ROOT, join(cwd, 'node_modules/uvscope'));
      const [program, ...args] = line.replace(/^npx /, '').split(' ');
      const { stdout, stderr } = await (program === 'node' ? run : cli)(args, { cwd });
      const part = (text) =>
        steady(
          words.includes('varies')
            ? text
                .trim()
                .split('\n')[0]
                .replace(/\d+ iterations?/, '# iterations')
            : text,
        );
      expect(part(shown)).not.toBe('');
      expect([part(stdout), stderr]).toEqual([part(shown), '']);
    });
  }
});

test.each(readdirSync(join(ROOT, 'examples')))('examples/%s runs', async (name) => {
  const { stdout, ...ending } = await run([join(ROOT, 'examples', name)]);
  expect(ending).toEqual({ stderr: '', code: 0, signal: null });
  expect(stdout).toMatch(/\b(check|timers|immediate)\b/);
});

test('every link leads to a file and a heading that are there', async () => {
  const broken = folder({
    'a.md': '[a](docs/b.md#b) [b](docs/b.md#c) [c](d.md)',
    'docs/b.md': '# B',
  });
  expect((await run(['.ci/links', broken])).stderr.match(/\(.*\)/g)).toEqual([
    '(docs/b.md#c)',
    '(d.md)',
  ]);
  expect(await run(['.ci/links', ROOT])).toMatchObject({ code: 0, stderr: '' });
});

test('docs/errors.md lists exactly the codes that there are', () => {
  const codes = (path) => [...new Set(read(path).match(/ERR_UVSCOPE_\w+/g))].sort();
  expect(codes('docs/errors.md')).toEqual(codes('lib/common/errors.ts'));
});
