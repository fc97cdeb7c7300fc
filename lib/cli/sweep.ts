import type { Command } from 'commander';
import { renderSweep } from '../report/sweep';
import { type SweepOptions, sweep } from '../sweep/sweep';
import {
  examples,
  htmlOption,
  jsonOption,
  nodeOption,
  parseNumber,
  timeHelp,
  timeIn,
} from './options';
import { type OutputFlags, Outputs } from './output';
import { working } from './work';

async function run(flags: SweepOptions & OutputFlags & { gap?: number[] }): Promise<void> {
  const outputs = new Outputs(flags);
  const result = await working((work) => sweep({ ...flags, gapsUs: flags.gap, ...work }));
  await outputs.deliver(result, (style) => renderSweep(result, style), {
    html: ({ toHtml, sweepPage }) => toHtml(sweepPage(result)),
  });
}

export function declare(program: Command): void {
  program
    .command('sweep')
    .summary('how does the timer-immediate race depend on the time before the loop starts?')
    .description(
      'Race a timer against an immediate on a private loop, varying the gap before it starts.',
    )
    .option('-n, --trials <count>', 'trials for each gap (300)', parseNumber)
    .option(
      '--gap <time,time,...>',
      timeHelp('the gaps (0 to 1ms in steps of 100us)', 'us'),
      (text) => text.split(',').map(timeIn('us', 'us')),
    )
    .addOption(nodeOption())
    .addOption(jsonOption())
    .addOption(htmlOption())
    .addHelpText('after', examples('sweep', 'sweep -n 2000 --gap 10,50,100'))
    .action(run);
}
