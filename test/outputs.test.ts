import {
  chmodSync,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, folder, startCli } from './support/child';

const FILES = {
  'app.js': "console.error('ran')",
  'config.json': '{ "formatVersion": 1, "port": 80 }',
  'blank.js': '',
  'p/index.js': '',
  'index.html': '<!doctype html>\n<title>Mine</title>\n',
  'lines.json': '{"lines":[\n{"text":"mine"}]}',
  empty: '',
};

const read = (cwd, name) => readFileSync(join(cwd, name), 'utf8');

test.each([
  ['trace --html app.js config.json', /other than a page/],
  ['trace --json app.js app', /it is the script/],
  ['trace --json blank.js blank', /it is the script/],
  ['profile --html p/index.js p', /it is the script/],
  ['race --json config.json app.js', /other than a result/],
  ['trace --json lines.json app.js', /other than a result/],
  ['sweep --html index.html', /other than a page/],
  ['profile --chrome-trace config.json app.js', /other than a Chrome trace/],
  ['trace --json new --html to-new app.js', /two options name it/],
  ['trace --json empty --html also-empty app.js', /two options name it/],
  ['trace --json p/new --html to-p/new app.js', /two options name it/],
  ['trace --json - --html /dev/stdout app.js', /two options name it/],
  ['trace --json circle app.js', /too many symbolic links/],
])('%s is refused before the run', async (line, message) => {
  const cwd = folder(FILES);
  for (const [to, name] of [
    ['new', 'to-new'],
    ['p', 'to-p'],
    ['circle', 'circle'],
  ]) {
    symlinkSync(to, join(cwd, name));
  }
  linkSync(join(cwd, 'empty'), join(cwd, 'also-empty'));
  const { stdout, stderr, code } = await cli(line.split(' '), { cwd });
  expect([stdout, stderr.split('\n'), code]).toEqual(['', [expect.stringMatching(message), ''], 2]);
  for (const [name, text] of Object.entries(FILES)) expect(read(cwd, name)).toBe(text);
});

test.each([
  ['trace', "console.log('\"é'.repeat(5000))"],
  ['trace', "console.log('short')"],
  ['trace', ''],
  ['profile', ''],
])('%s replaces its own earlier outputs, and no other kind (%s)', async (name, source) => {
  const cwd = folder({ 'a.js': source, real: '' });
  symlinkSync('real', join(cwd, 'json'));
  chmodSync(join(cwd, 'real'), 0o600);
  const flags = ['--json', 'json', '--html', 'html', '--chrome-trace', 'chrome'];
  const pids = [];
  for (let i = 0; i < 2; i++) {
    expect((await cli([name, ...flags, 'a.js'], { cwd })).code).toBe(0);
    pids.push(JSON.parse(read(cwd, 'real')).pid);
  }
  expect(pids[0]).not.toBe(pids[1]);
  expect(lstatSync(join(cwd, 'json')).isSymbolicLink()).toBe(true);
  expect(statSync(join(cwd, 'real')).mode & 0o777).toBe(0o600);
  expect((await cli([name, '--json', 'html', 'a.js'], { cwd })).code).toBe(2);
  expect(readdirSync(cwd).sort()).toEqual(['a.js', 'chrome', 'html', 'json', 'real']);
});

test('a run that is killed leaves the earlier output whole, and nothing beside it', async () => {
  const cwd = folder({ 'a.js': "console.log('line'); if (process.argv[2]) for (;;);" });
  await cli(['trace', '--json', 'out', 'a.js'], { cwd });
  const before = read(cwd, 'out');
  const { child, done, printed } = startCli(['trace', '--json', 'out', 'a.js', 'stay'], { cwd });
  await printed('line');
  child.kill('SIGKILL');
  await done;
  expect([read(cwd, 'out'), readdirSync(cwd).sort()]).toEqual([before, ['a.js', 'out']]);
});

test('a file that the program itself writes there is kept, and so is the output', async () => {
  const cwd = folder({ 'a.js': "require('node:fs').writeFileSync('data.json', 'mine')" });
  const { stderr, stdout, code } = await cli(['trace', '--json', 'data.json', 'a.js'], { cwd });
  const kept = readFileSync(/The output is in '(.*)'/.exec(stderr)[1], 'utf8');
  expect([code, read(cwd, 'data.json'), JSON.parse(kept).exitCode]).toEqual([2, 'mine', 0]);
  expect(stdout).toContain('Exit code 0');
});
