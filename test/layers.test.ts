import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, run } from './support/child';

const LIB = join(ROOT, 'lib');
/** Lowest first. Every other folder is an experiment. */
const LAYERS = ['common', 'loop', 'inside', 'child', 'experiment', 'report', 'cli'];

const filesIn = (path) =>
  statSync(path).isDirectory()
    ? readdirSync(path).flatMap((name) => filesIn(join(path, name)))
    : [path];

const folderOf = (path) => relative(LIB, path).split('/')[0];

function layerOf(path) {
  if (dirname(path) === LIB) return LAYERS.length;
  return LAYERS.indexOf(LAYERS.includes(folderOf(path)) ? folderOf(path) : 'experiment');
}

const imports = filesIn(LIB).flatMap((file) =>
  [...readFileSync(file, 'utf8').matchAll(/(?:from |require\()'(\.[^']*)'/g)]
    .map(([, to]) => [file, join(dirname(file), to)])
    .filter(([, to]) => to.startsWith(LIB)),
);

test('lib/ imports downward only', () => {
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(([from, to]) => layerOf(to) > layerOf(from))).toEqual([]);
});

test('no experiment imports another', () => {
  const within = imports.filter((pair) =>
    pair.every((path) => LAYERS[layerOf(path)] === 'experiment'),
  );
  expect(within.length).toBeGreaterThan(20);
  expect(within.filter(([from, to]) => folderOf(from) !== folderOf(to))).toEqual([]);
});

test('only lib/loop touches the addon', () => {
  const users = imports.filter(([, to]) => /loop\/(addon|load)$/.test(to));
  expect([...new Set(users.map(([from]) => folderOf(from)))]).toEqual(['loop']);
});

test('native/layout.h is what lib/loop/layout.ts gives', async () => {
  const { stdout } = await run([join(ROOT, 'scripts/layout')]);
  expect(readFileSync(join(ROOT, 'native/layout.h'), 'utf8')).toBe(stdout);
});
