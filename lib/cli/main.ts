#!/usr/bin/env node
import { Command } from 'commander';
import { examples } from './options';

/** Loading only the command in use keeps start-up short. */
const COMMANDS: Record<string, () => { declare(program: Command): void }> = {
  trace: () => require('./trace'),
  why: () => require('./why'),
  race: () => require('./race'),
  sweep: () => require('./sweep'),
  verify: () => require('./verify'),
  profile: () => require('./profile'),
  bench: () => require('./bench'),
};

/** The status of a failure of uvscope's own, as opposed to the script's or a check's. */
const FAILED = 2;

function fail(error: NodeJS.ErrnoException): void {
  // An error with no code is a fault in uvscope, and its stack is wanted.
  console.error(typeof error.code === 'string' ? `error: ${error.message}` : error);
  process.exitCode = FAILED;
}

const program = new Command('uvscope')
  .description('See which libuv phase your code ran in.')
  .version(require('../../package.json').version)
  .enablePositionalOptions()
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : FAILED))
  .addHelpText(
    'after',
    examples(
      'trace app.js',
      'why --duration 5s npm test',
      'race --explain flaky.js',
      'profile --duration 30s npm start',
      'help race',
    ),
  );

const named = Object.entries(COMMANDS).filter(([name]) => name === process.argv[2]);
for (const [, load] of named.length > 0 ? named : Object.entries(COMMANDS)) load().declare(program);

// Each write's own callback reports its failure.
process.stdout.on('error', () => {});
program.parseAsync().catch(fail);
