import { type Command, Option } from 'commander';
import { findProgram } from '../child/program';
import { type RaceOptions, race } from '../race/race';
import { renderRace } from '../report/race';
import {
  examples,
  htmlOption,
  jsonOption,
  nodesOption,
  parseNumber,
  takingProgram,
  timeOption,
} from './options';
import { type OutputFlags, Outputs } from './output';
import { working } from './work';

interface Flags extends RaceOptions, OutputFlags {
  timeout?: number;
  maxDelay?: number;
  failOnRace?: boolean;
  check?: boolean;
}

async function run(script: string, args: string[], flags: Flags): Promise<void> {
  const outputs = new Outputs(flags, findProgram(script).file);
  const options = { ...flags, args, timeoutMs: flags.timeout, maxDelayMs: flags.maxDelay };
  const result = await working((work) => race(script, { ...options, ...work }));
  if (flags.failOnRace && result.results.some((run) => run.outcomes.length > 1))
    process.exitCode ??= 1;
  if (flags.check && result.results.some(({ failed }) => failed > 0)) process.exitCode ??= 1;
  if (flags.check && result.results.some(({ applied }) => applied === 0)) process.exitCode ??= 2;
  await outputs.deliver(result, (style) => renderRace(result, style), {
    html: ({ toHtml, racePage }) => toHtml(racePage(result)),
  });
}

export function declare(program: Command): void {
  takingProgram(program.command('race'), 'the default, but for a v1 replay of a script')
    .summary('which outputs can a script give, how often, and why?')
    .description('Run a program in many fresh processes, and group them by output and exit code.')
    .option(
      '-n, --trials <count>',
      'trials on each Node (100, at most that to explore, and 10 to replay)',
      parseNumber,
    )
    .option('--explain', 'add instrumented runs that say why each side won')
    .addOption(
      new Option('--force <side>', 'make one side of each real race win')
        .choices(['timer', 'immediate'])
        .conflicts(['explore', 'replay']),
    )
    .addOption(
      new Option('--explore', 'make one event late at a time, to find and name races').conflicts(
        'replay',
      ),
    )
    .option('--replay <token>', 'show an explored outcome again')
    .option('--seed <number>', 'explore in another order (1)', parseNumber)
    .addOption(timeOption('--max-delay', 'the most that exploring delays one run by (750ms)'))
    .addOption(
      new Option('--by <what>', 'what makes outcomes differ (output)').choices([
        'output',
        'exit-code',
      ]),
    )
    .option('--fail-on-race', 'exit with 1 if there is more than one outcome, for CI')
    .option('--check', "exit with 1 if a trial fails, and with 2 if a replay's event never occurs")
    .option('-j, --jobs <count>', 'trials at once; load shifts the odds (1)', parseNumber)
    .addOption(timeOption('--timeout', 'end a trial and its children after this long (10s)'))
    .addOption(nodesOption())
    .addOption(jsonOption())
    .addOption(htmlOption())
    .addHelpText(
      'after',
      examples(
        'race --explain flaky.js',
        'race -n 500 --node node18 --node node24 flaky.js',
        'race --force timer flaky.js',
        'race --replay TOKEN --check flaky.test.js',
        'race --explore --fail-on-race --by exit-code npx vitest run',
      ),
    )
    .action(run);
}
