import type { Command } from 'commander';
import { findProgram } from '../child/program';
import { profile } from '../profile/profile';
import { toChromeTrace } from '../report/chrome-trace';
import { toHtml } from '../report/html';
import { renderProfile } from '../report/profile';
import { profileTimeline } from '../report/timeline';
import { profilePage } from '../report/timeline-page';
import {
  chromeTraceOption,
  endAs,
  examples,
  htmlOption,
  jsonOption,
  nodeOption,
  takingProgram,
  timeOption,
} from './options';
import { Outputs } from './output';
import { type StopFlags, stopOptionsOf, stoppable } from './stopping';

interface Flags extends StopFlags {
  threshold?: number;
}

async function run(script: string, args: string[], flags: Flags): Promise<void> {
  const outputs = new Outputs(flags, findProgram(script).file);
  const result = await profile(script, {
    ...stopOptionsOf(args, flags, outputs),
    thresholdMs: flags.threshold,
    timeline: outputs.pictured,
  });
  await outputs.deliver(result, (style) => renderProfile(result, style), {
    html: () => toHtml(profilePage(result)),
    chromeTrace: () => toChromeTrace(profileTimeline(result)),
  });
  if (!result.stopped) endAs(result);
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
      ),
    )
    .action(run);
}
