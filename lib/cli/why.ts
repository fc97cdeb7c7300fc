import type { Command } from 'commander';
import { findProgram } from '../child/program';
import { renderWhy } from '../report/why';
import { why } from '../why/why';
import { endAs, examples, jsonOption, nodeOption, takingProgram } from './options';
import { Outputs } from './output';
import { type StopFlags, stopOptionsOf, stoppable } from './stopping';

async function run(script: string, args: string[], flags: StopFlags): Promise<void> {
  const outputs = new Outputs(flags, findProgram(script).file);
  const result = await why(script, stopOptionsOf(args, flags, outputs));
  await outputs.deliver(result, (style) => renderWhy(result, style));
  if (!result.stopped) endAs(result);
}

export function declare(program: Command): void {
  stoppable(takingProgram(program.command('why'), 'the default'))
    .summary('why does it not exit?')
    .description(
      'Run a program until it ends, Ctrl-C or --duration; then list what kept it alive, and the lines that made those.',
    )
    .addOption(nodeOption())
    .addOption(jsonOption())
    .addHelpText('after', examples('why app.js', 'why --duration 10s npm test'))
    .action(run);
}
