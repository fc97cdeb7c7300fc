import type { Command } from 'commander';
import { type BenchOptions, bench } from '../bench/bench';
import { renderBench } from '../report/bench';
import { examples, jsonOption, nodeOption, parseNumbers } from './options';
import { type OutputFlags, Outputs } from './output';
import { working } from './work';

async function run(flags: BenchOptions & OutputFlags): Promise<void> {
  const outputs = new Outputs(flags);
  const result = await working((work) => bench({ ...flags, ...work }));
  await outputs.deliver(result, (style) => renderBench(result, style));
}

export function declare(program: Command): void {
  program
    .command('bench')
    .summary('what does each phase cost on this machine?')
    .description(
      "Measure each phase on a private loop and on Node's own, and each way of scheduling.",
    )
    .option(
      '--handles <n,n,...>',
      'how many to put in each phase (0,1,10,100,1000,10000)',
      parseNumbers,
    )
    .addOption(nodeOption())
    .addOption(jsonOption())
    .addHelpText('after', examples('bench', 'bench --handles 0,500 --json bench.json'))
    .action(run);
}
