import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { ROOT } from '../support/child';
import { uvscope } from '../support/library';

export const programs = (kind) =>
  readdirSync(join(ROOT, 'bench/races', kind)).map((name) => join('bench/races', kind, name));

export const generate = createRequire(import.meta.url)('../../bench/races/generate.js');

export const explored = async (path, options) =>
  (await uvscope.race(path, { explore: true, ...options })).results[0];

/** `stat` usually finishes long before the timer that needs its result. */
export const CONFIG = `const fs = require('node:fs');
exports.load = function load(done) {
  let config;
  fs.stat(__filename, () => { config = 1; });
  fs.readFile(__filename, () => setTimeout(() => done(config), 150));
};`;

export const isBug = ({ stdout, exitCode }) => stdout.includes('BUG') || exitCode === 7;
const brief = ({ api, kind, site }) => `${api} ${kind} ${site.line}`;
export const briefly = ({ held, overtakenBy }) => [held, ...overtakenBy.slice(0, 1)].map(brief);

/** A loaded machine may upset the run that a search is planned from, so each may take a few. */
export const RETRY = { retry: 2 };
