// A launcher is a Node that only starts the program, as npm does.
import { realpathSync } from 'node:fs';
import { packageIn } from '../inside/code';

/** Packages whose commands never run the program in their own process. */
const PACKAGES = [
  ...['npm', 'pnpm', 'yarn', 'corepack', 'tsx', 'nodemon', 'ts-node-dev', 'concurrently'],
  ...['npm-run-all', 'npm-run-all2', 'cross-env', 'dotenv-cli', 'env-cmd', 'c8', 'nyc'],
];

/** Yarn is often installed as a folder or a file with its version in the name. */
const YARN = /\/yarn[^/]*\/(bin\/yarn(pkg)?\.js|lib\/cli\.js)$|\/yarn-\d[^/]*\.c?js$/;

/** The installed package that a script is part of. */
export function packageOf(script: string): string | undefined {
  try {
    const path = realpathSync.native(script);
    return YARN.test(path) ? 'yarn' : packageIn(path);
  } catch {
    return undefined; // it is `[eval]`, or a name with no extension
  }
}

/** Whether a Node with this script and these options is one, from its start. */
export function isKnownLauncher(script: string, execArgv: readonly string[]): boolean {
  const runsTests =
    execArgv.includes('--test') && !/test-isolation[= ]none/.test(execArgv.join(' '));
  return runsTests || PACKAGES.includes(packageOf(script) ?? '');
}
