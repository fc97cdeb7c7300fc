import { type Command, InvalidArgumentError } from 'commander';
import { findProgram } from '../child/program';
import { profile } from '../profile/profile';
import { renderProfile } from '../report/profile';
import {
  chromeTraceOption,
  endAs,
  examples,
  htmlOption,
  jsonOption,
  nodeOption,
  takingProgram,
  timeHelp,
  timeIn,
  timeOption,
} from './options';
import { Outputs } from './output';
import { type StopFlags, stopOptionsOf, stoppable } from './stopping';

interface Flags extends StopFlags {
  threshold?: number;
  failOnStall?: boolean;
  budget?: Record<string, number>;
}

function addBudgets(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const added = text.split(',').map((budget) => {
    const [, figure, time] = /^\s*([^=]+?)\s*=(.+)$/.exec(budget) ?? [];
    if (time === undefined)
      throw new InvalidArgumentError('Expected a figure and a time, such as poll.p99=20ms.');
    return [figure, timeIn('ms', 'us')(time) / 1000];
  });
  return { ...earlier, ...Object.fromEntries(added) };
}

async function run(script: string, args: string[], flags: Flags): Promise<void> {
  const outputs = new Outputs(flags, findProgram(script).file);
  const result = await profile(script, {
    ...stopOptionsOf(args, flags, outputs),
    thresholdMs: flags.threshold,
    failOnStall: flags.failOnStall,
    budgetsMs: flags.budget,
    timeline: outputs.pictured,
  });
  await outputs.deliver(result, (style) => renderProfile(result, style), {
    html: ({ toHtml, profilePage }) => toHtml(profilePage(result)),
    chromeTrace: ({ toChromeTrace, profileTimeline }) => toChromeTrace(profileTimeline(result)),
  });
  if (result.breaches?.length) process.exitCode = 1;
  else if (!result.stopped) endAs(result);
}

export function declare(program: Command): void {
  stoppable(takingProgram(program.command('profile'), 'the default'))
    .summary("where does the loop's time go, and what stalled it?")
    .description(
      'Run a program until it ends, Ctrl-C or --duration; then show its phases and worst stalls.',
    )
    .addOption(
      timeOption('-t, --threshold', 'work in one phase is a stall from this length (50ms)', 'ms'),
    )
    .option('--fail-on-stall', 'exit with 1 if there is a stall')
    .option(
      '--budget <figure=time>',
      timeHelp(
        'exit with 1 if a figure such as poll.p99 or delay.p99 is over this; it can be repeated',
        'ms',
      ),
      addBudgets,
    )
    .addOption(nodeOption())
    .addOption(jsonOption())
    .addOption(htmlOption())
    .addOption(chromeTraceOption())
    .addHelpText(
      'after',
      examples(
        'profile server.js',
        'profile --duration 30s npm start',
        'profile --threshold 10ms server.js --port 3000',
        'profile --fail-on-stall --budget poll.p99=20ms load-test.js',
      ),
    )
    .action(run);
}
