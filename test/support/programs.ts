import { symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { folder, ROOT } from './child';

export const MAJOR = Number.parseInt(process.versions.node, 10);

/** Source for a function called `name` that blocks its loop, and for the timer that calls it. */
export const blocker = (name, ms = 300) =>
  `setTimeout(function ${name}() { for (const end = Date.now() + ${ms}; Date.now() < end; ); }, 20);`;

/** Options that run a command in a new package with our dev tools, on the Node under test. */
export function project(files, scripts = {}) {
  const manifest = JSON.stringify({ name: 'app', version: '1.0.0', license: 'MIT', scripts });
  const cwd = folder({ 'package.json': manifest, ...files });
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  const bin = folder();
  symlinkSync(process.execPath, join(bin, 'node'));
  // A Node that comes with no npm uses the installed one's.
  const npms = [process.execPath, process.env.UVSCOPE_INSTALLED_NODE].map(dirname);
  const PATH = [bin, join(ROOT, 'node_modules/.bin'), ...npms, process.env.PATH].join(delimiter);
  return { cwd, env: { PATH, npm_config_update_notifier: 'false', npm_config_loglevel: 'error' } };
}

/** The names of the user's functions that each stall begins with. */
export const culprits = ({ stalls }) => stalls.map(({ frames }) => frames[0]?.name);

export const texts = ({ lines }, stream = 'stdout') =>
  lines.filter((line) => line.stream === stream).map((line) => line.text);
