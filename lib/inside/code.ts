import { join } from 'node:path';
import { ROOT } from '../common/root';

const OWN_FOLDER = join(ROOT, 'dist', '/');

/**
 * Whose code a file is. `none` is what has no source, such as a built-in function, and what a
 * reader should not be shown: an agent, and the wrapper that Node puts around `--eval`.
 */
export type Author = 'none' | 'node' | 'dependency' | 'user';

export function authorOf(file: string): Author {
  if (file.startsWith('node:')) return 'node';
  if (file === '' || /^\[.*\]-wrapper$/.test(file)) return 'none';
  if (file.startsWith(OWN_FOLDER))
    return /\/(agent|preload)\.js$/.test(file) ? 'none' : 'dependency';
  return file.includes('/node_modules/') ? 'dependency' : 'user';
}

/** The installed package that a path is in. Debian installs them under `nodejs`. */
export function packageIn(path: string): string | undefined {
  return /.*\/(?:node_modules|share\/nodejs)\/((?:@[^/]+\/)?[^/]+)\//.exec(path)?.[1];
}

/** Whether a file is part of a test runner, or is the command that starts one. */
export function isTestRunners(file: string): boolean {
  return /\/node_modules\/(\.bin\/)?(@?(vitest|jest)\b|(vite-node|tinypool|_?mocha|ava|jasmine(-core)?)(\/|$))/.test(
    file,
  );
}
