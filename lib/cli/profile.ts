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
import { type OutputFlags, Outputs } from './output';

interface Flags extends OutputFlags {
  duration?: number;
  threshold?: number;
  killAfter?: number;
  children?: boolean;
  node?: string;
}

async function run(script: string, args: string[], flags: Flags): Promise<void> {
  const outputs = new Outputs(flags, findProgram(script).file);
  const result = await profile(script, {
    args,
    node: flags.node,
    children: flags.children,
    durationMs: flags.duration,
    killAfterMs: flags.killAfter,
    thresholdMs: flags.threshold,
    stdout: outputs.printsReport ? 'inherit' : 'stderr',
    timeline: outputs.pictured,
    foreground: true,
  });
  await outputs.deliver(result, (style) => renderProfile(result, style), {
    html: () => toHtml(profilePage(result)),
    chromeTrace: () => toChromeTrace(profileTimeline(result)),
  });
  if (!result.stopped) endAs(result);
}

export function declare(program: Command): void {
  takingProgram(program.command('profile'), 'the default')
    .summary("where does the loop's time go, and what stalled it?")
    .description(
      'Run a program until it ends, Ctrl-C or --duration; then show its phases and worst stalls.',
    )
    .addOption(timeOption('-d, --duration', 'stop the program after this long, such as 30s or 10m'))
    .addOption(
      timeOption('-t, --threshold', 'work in one phase is a stall from this length (50ms)', 'ms'),
    )
    .addOption(timeOption('--kill-after', 'how long a stopped program may take to shut down (30s)'))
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
