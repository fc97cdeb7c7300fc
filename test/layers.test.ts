import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/child';

const LIB = join(ROOT, 'lib');
/** Lowest first. Every other folder is an experiment. */
const LAYERS = ['common', 'loop', 'child', 'experiment', 'report', 'cli'];

const filesIn = (path) =>
  statSync(path).isDirectory()
    ? readdirSync(path).flatMap((name) => filesIn(join(path, name)))
    : [path];

function layerOf(path) {
  const [top] = relative(LIB, path).split('/');
  return LAYERS.indexOf(LAYERS.includes(top) ? top : 'experiment');
}

test('lib/ imports downward only', () => {
  const imports = filesIn(LIB).flatMap((file) =>
    [...readFileSync(file, 'utf8').matchAll(/from '(\..*)'/g)].map(([, to]) => [
      file,
      join(dirname(file), to),
    ]),
  );
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(([from, to]) => layerOf(to) > layerOf(from))).toEqual([]);
});
