/** Source that defines `spin`, on one line. */
export const SPIN =
  'const spin = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };';

export const STALLS = `setTimeout(function culprit() { for (const end = Date.now() + 400; Date.now() < end; ); }, 100);`;

/** Source that sets `trial` to how many times the script has run, from 1. */
export const COUNTS_TRIALS = `const fs = require('node:fs'); fs.appendFileSync(__filename + '.n', '.');
  const trial = fs.statSync(__filename + '.n').size;`;

/** For each of the four pages, a command and something that the page must draw. */
export const PAGES = [
  ['trace', ['trace', 'examples/phases.js'], '.source li'],
  ['profile', ['profile', '-t', '1', 'examples/phases.js'], 'td'],
  ['race', ['race', '--explore', '-n', '2', 'examples/race.js'], '.bar'],
  ['sweep', ['sweep', '-n', '5'], '.point'],
];
