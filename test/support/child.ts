import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Starts a program. `done` gives its output and how it ended; it is killed if it hangs. */
export function start(args, { command = process.execPath, input = '', env = {}, ...options } = {}) {
  const child = spawn(command, args, {
    cwd: ROOT,
    env: { ...process.env, NO_COLOR: undefined, FORCE_COLOR: undefined, ...env },
    timeout: 110_000,
    killSignal: 'SIGKILL',
    ...options,
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {});
  if (input !== null) child.stdin.end(input);
  const done = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => resolve({ ...output, code, signal }));
  });
  const printed = (text) =>
    expect.poll(() => output.stdout + output.stderr, { timeout: 60_000 }).toContain(text);
  return { child, done, printed, output };
}

export function run(args, options) {
  return start(args, options).done;
}

/** A folder for this test, holding `files`. */
export function folder(files = {}) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'uvscope-')));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), text);
  }
  return path;
}

export function script(text, name = 'script.cjs') {
  return join(folder({ [name]: text }), name);
}

/** Source that defines what most scripts need. */
export const PRELUDE = `
const ROOT = ${JSON.stringify(ROOT)};
const fs = require('node:fs');
const print = (value) => fs.writeSync(1, JSON.stringify(value) + '\\n');
const spin = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };
`;

/** Runs `body` in a fresh process, which must end cleanly, and returns the values that it printed. */
export async function inChild(body, { flags = [], ...options } = {}) {
  const { stdout, ...ending } = await run([...flags, script(PRELUDE + body)], options);
  expect(ending).toEqual({ stderr: '', code: 0, signal: null });
  return stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

export const CLI = join(ROOT, 'dist/cli/main.js');

export function startCli(args, options) {
  return start([CLI, ...args], options);
}

export function cli(args, options) {
  return startCli(args, options).done;
}

/** Runs a command with `--json`, and adds the result to how it ended. */
export async function cliJson([name, ...args], options) {
  const path = join(folder(), 'result.json');
  const ended = await cli([name, '--json', path, ...args], options);
  return { ...ended, json: JSON.parse(readFileSync(path, 'utf8')) };
}

/** On Linux. A process that has ended and waits to be reaped is not running. */
export function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
