import { createRequire } from 'node:module';
import { isAbsolute } from 'node:path';
import type { StackNode, Work } from '../../loop/findings';
import { toPath } from '../source-maps';
import { isPrograms, shareOf, stacksOf } from './stacks';

/** The file that Node loaded for a script, which may have been named by a link or with no extension. */
function entryOf(script: string): string {
  try {
    return createRequire(script).resolve(script);
  } catch {
    return script; // it is `[eval]` or the like
  }
}

const isLoaders = ({ url }: StackNode): boolean => url.startsWith('node:internal/modules/');

function isModuleBody({ url, name, line, column }: StackNode): boolean {
  return name === '' && line <= 1 && column <= 1 && isAbsolute(toPath(url));
}

/** The entry's own body is the program at work, and so is a callback. */
function isLoading(stack: StackNode[], entry: string): boolean {
  const nearest = stack.find((node) => isLoaders(node) || isModuleBody(node));
  return nearest !== undefined && toPath(nearest.url) !== entry;
}

/** How much of some work was the loading of modules at start-up. `script` is the thread's entry. */
export function loadingNs(work: Work, script: string): number {
  if (!work.starting || work.stuck) return 0;
  const [stacks, entry] = [stacksOf(work), entryOf(script)];
  const loading = shareOf(stacks, (stack) => isLoading(stack, entry));
  // The rest, such as the compiler and the collector, is shared out between the two.
  const running = shareOf(stacks, (stack) => stack.some(isPrograms) && !isLoading(stack, entry));
  return loading && Math.round((work.lengthNs * loading) / (loading + running));
}
