// What the commands that stop their program share.
import type { Command } from 'commander';
import type { StopOptions } from '../child/stop-options';
import { timeOption } from './options';
import type { OutputFlags, Outputs } from './output';

export interface StopFlags extends OutputFlags {
  duration?: number;
  killAfter?: number;
  children?: boolean;
  node?: string;
}

export function stoppable(command: Command): Command {
  return command
    .addOption(timeOption('-d, --duration', 'stop the program after this long, such as 30s or 10m'))
    .addOption(
      timeOption('--kill-after', 'how long a stopped program may take to shut down (30s)'),
    );
}

export function stopOptionsOf(args: string[], flags: StopFlags, outputs: Outputs): StopOptions {
  return {
    args,
    node: flags.node,
    children: flags.children,
    durationMs: flags.duration,
    killAfterMs: flags.killAfter,
    stdout: outputs.printsReport ? 'inherit' : 'stderr',
    foreground: true,
  };
}
