import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, cli, cliJson, folder, ROOT, run, script } from './support/child';

const SCRIPT_COMMANDS = ['trace', 'why', 'race', 'profile'];
const COMMANDS = [...SCRIPT_COMMANDS, 'sweep', 'verify', 'bench'];

async function expectOneLine(args, message, options) {
  const { stdout, stderr, code } = await cli(args, options);
  expect([stdout, stderr.split('\n'), code]).toEqual(['', [expect.stringMatching(message), ''], 2]);
}

test('--version and --help', async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect((await cli(['--version'])).stdout).toBe(`${version}\n`);
  const { stdout } = await cli(['--help']);
  for (const name of COMMANDS) expect(stdout).toContain(`\n  ${name} `);
});

test.each(COMMANDS)('%s --help has examples', async (name) => {
  expect((await cli([name, '--help'])).stdout).toContain(`$ uvscope ${name}`);
});

test.each(SCRIPT_COMMANDS)('%s refuses bad input in one line, before it runs', async (name) => {
  const cwd = folder({ 'a.js': "require('fs').writeFileSync('ran', '')", 'old.json': 'kept' });
  await expectOneLine([name, '--json', 'old.json', 'gone.js'], /Cannot find the script 'gone.js'/, {
    cwd,
  });
  await expectOneLine([name, '--node', 'no/node', 'a.js'], /'no\/node' as Node: no such file/, {
    cwd,
  });
  await expectOneLine([name, '--node', '/bin/true', 'a.js'], /it is not Node/, { cwd });
  await expectOneLine([name, '--json', 'no/a.json', 'a.js'], /Cannot write 'no\/a.json': no such/, {
    cwd,
  });
  await expectOneLine([name, '--json', 'a.js/x', 'a.js'], /not a directory/, { cwd });
  await expectOneLine([name, '--json', '.', 'a.js'], /it is a directory/, { cwd });
  await expectOneLine([name, '--json', 'a.js', 'a.js'], /it is the script/, { cwd });
  expect([existsSync(join(cwd, 'ran')), readFileSync(join(cwd, 'old.json'), 'utf8')]).toEqual([
    false,
    'kept',
  ]);
});

/** Runs Node with `args` in front of `reader`, and gives Node's own status and stderr. */
function piped(args, reader) {
  const line = `"$@" | ${reader} >/dev/null; exit \${PIPESTATUS[0]}`;
  return run(['-c', line, 'bash', process.execPath, ...args], { command: 'bash' });
}

test.each([
  ['trace', 'head -n 1'],
  ['profile', 'true'],
])('%s in front of `%s` ends as its script does, and its files are whole', async (name, reader) => {
  const json = join(folder(), 'out.json');
  const path = script(`process.stdout.on('error', ({ code }) => { seen = code; finish(); });
    let seen;
    const printing = setInterval(() => console.log('more'), 5);
    const finish = () => { clearInterval(printing); process.exitCode = 3; };
    process.on('exit', () => require('node:fs').writeFileSync(__dirname + '/seen', seen));`);
  expect(await piped([CLI, name, '--json', json, path], reader)).toMatchObject({ code: 3 });
  expect(readFileSync(join(path, '../seen'), 'utf8')).toBe('EPIPE');
  expect(JSON.parse(readFileSync(json, 'utf8')).exitCode).toBe(3);
});

test('colour appears only on a terminal, and never under NO_COLOR', async () => {
  const terminal = script('Object.assign(process.stdout, { isTTY: true, columns: 80 });');
  const args = [CLI, 'trace', script("console.log('a\\rb\\x1b[2J')")];
  const output = async (flags, env) =>
    (await run([...flags, ...args], { env: { TERM: 'xterm', ...env } })).stdout;
  expect(await output([])).toContain('│ a␍b␛[2J\n');
  expect(await output([])).not.toContain('\x1b');
  expect(await output(['-r', terminal])).toContain('\x1b[');
  expect(await output(['-r', terminal], { NO_COLOR: '1' })).not.toContain('\x1b');
});

test('--json - prints nothing but the result, even for a script that prints nothing', async () => {
  const { stdout } = await cli(['trace', '--json', '-', script('')]);
  expect(JSON.parse(stdout)).toMatchObject({ formatVersion: 1, exitCode: 0, lines: [] });
});

test.each([
  ['race -n 0 a.js', /trials to be an integer from 1/],
  ['race -n many a.js', /'many' is invalid. Expected a number/],
  ['race --timeout soon a.js', /Expected a time/],
  ['race --force tick a.js', /Allowed choices are timer, immediate/],
  ['race --force timer --explore a.js', /cannot be used with/],
  ['race --replay nonsense a.js', /token from an explored outcome.*nonsense/],
  ['sweep --gap 1,,2', /Expected a time/],
  ['sweep --gap 99999999', /each of gapsUs.*0 to 1000000/],
])('%s is refused in one line', (line, message) =>
  expectOneLine(line.split(' '), message, { cwd: folder({ 'a.js': '' }) }),
);

test.each([
  ['trace --html no/page.html a.js', /Cannot write 'no\/page.html'/],
  ['profile --chrome-trace . a.js', /it is a directory/],
  ['race --html out --json ./out a.js', /two options name it/],
  ['sweep --html no/page.html', /Cannot write/],
])('%s is refused before the run', (line, message) =>
  expectOneLine(line.split(' '), message, { cwd: folder({ 'a.js': "console.error('ran')" }) }),
);

test('a bare time keeps the unit that its help gives, and any time may have a unit', async () => {
  const path = script('');
  const thresholdNs = async (time) =>
    (await cliJson(['profile', '-t', time, path])).json.thresholdNs;
  expect([await thresholdNs('500'), await thresholdNs('1.1s')]).toEqual([500e6, 1100e6]);
  const token = async (time) =>
    (await cliJson(['race', '-n', '1', '--explore', '--max-delay', time, path])).json.results[0]
      .outcomes[0].replay;
  expect([await token('500'), await token('500ms')]).toEqual(['v2.500000', 'v2.500']);
  const { points } = (await cliJson(['sweep', '-n', '1', '--gap', '5,0.2ms'])).json;
  expect(points.map(({ gapUs }) => gapUs)).toEqual([5, 200]);
  const help = async (name) => (await cli([name, '--help'])).stdout.replace(/\s+/g, ' ');
  expect(await help('profile')).toMatch(/--threshold [^-]*a bare number is milliseconds/);
  expect(await help('race')).toMatch(/--max-delay [^-]*a bare number is seconds/);
});
