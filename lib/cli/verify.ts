import type { Command } from 'commander';
import { renderVerify } from '../report/verify';
import { type VerifyOptions, verify } from '../verify/verify';
import { examples, jsonOption, nodesOption } from './options';
import { type OutputFlags, Outputs } from './output';
import { working } from './work';

async function run(flags: VerifyOptions & OutputFlags): Promise<void> {
  const outputs = new Outputs(flags);
  const result = await working((work) => verify({ ...flags, ...work }));
  await outputs.deliver(result, (style) => renderVerify(result, style));
}

export function declare(program: Command): void {
  program
    .command('verify')
    .summary('which familiar claims about the loop hold on this Node?')
    .description('Put familiar claims about the event loop to the test, and show the evidence.')
    .addOption(nodesOption())
    .addOption(jsonOption())
    .addHelpText('after', examples('verify', 'verify --node node18 --node node24'))
    .action(run);
}
