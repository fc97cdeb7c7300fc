import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from './measure';

/** Compiles and loads floor.c. */
export function buildFloor(): Record<
  'iterate' | 'iterateCalling' | 'timers',
  (count: number, callback?: () => void) => void
> {
  const output = join(__dirname, 'floor.node');
  const headers = join(process.execPath, '..', '..', 'include', 'node');
  const source = join(ROOT, 'bench', 'floor.c');
  if (!require.cache[output])
    execFileSync('cc', ['-O2', '-shared', '-fPIC', `-I${headers}`, '-o', output, source]);
  return require(output);
}
