// What the functions that stop their program take, and how they start it.
import { checkChoice, checkInteger } from '../common/validate';
import type { Target } from './command-line';
import { type Launch, reachOf } from './launch';
import type { ProgramOptions } from './program';
import type { SamplingConfig } from './stoppable';

export interface StopOptions extends ProgramOptions {
  /** The Node to run the program with. This one by default, or for a command the one on `PATH`. */
  node?: string | undefined;
  /** Where the program's stdout goes: to ours by default. Its stderr is always ours. */
  stdout?: 'inherit' | 'stderr' | 'ignore';
  /** Stop the program after this long. */
  durationMs?: number | undefined;
  /** How long a program that was stopped may take to shut down. 30,000 by default. */
  killAfterMs?: number | undefined;
  /** Give the program this process's stdin and signals, and stop on Ctrl-C, as the command does. */
  foreground?: boolean;
}

const STDOUT = { inherit: 1, stderr: 2, ignore: 'ignore' } as const;

/** How to start a program whose agent calls `makeStoppable`. */
export function stoppableLaunch(
  target: Target,
  experiment: string,
  config: SamplingConfig,
  { node, stdout = 'inherit', foreground = false, children = true }: StopOptions,
): Launch {
  const agent = { experiment, config, reach: reachOf(target.program, children) };
  return {
    ...target,
    choseNode: node !== undefined,
    agent,
    foreground,
    stdout: STDOUT[stdout],
    stderr: 2,
  };
}

export function checkStopOptions({
  durationMs,
  killAfterMs,
  stdout = 'inherit',
}: StopOptions): void {
  checkChoice('stdout', stdout, Object.keys(STDOUT));
  if (durationMs !== undefined) checkInteger('durationMs', durationMs, 1, 2 ** 31 - 1);
  if (killAfterMs !== undefined) checkInteger('killAfterMs', killAfterMs, 0, 2 ** 31 - 1);
}
