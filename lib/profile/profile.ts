import { Child, reachOf } from '../child/launch';
import { findProgram } from '../child/program';
import { findRuntime, header, type ResultHeader } from '../child/runtime';
import { checkStopOptions, runUntilStopped, type StopOptions, type Stopped } from '../child/stop';
import { checkChoice, checkInteger } from '../common/validate';
import { type Collected, Collector } from './collector';
import type { ProfileConfig } from './messages';

export interface ProfileOptions extends StopOptions {
  /** The Node to run the program with. This one by default, or for a command the one on `PATH`. */
  node?: string | undefined;
  /** Work in one phase is a stall from this length. 50 by default. */
  thresholdMs?: number | undefined;
  /** Also collect `spans`. */
  timeline?: boolean | undefined;
  /** Where the program's stdout goes: to ours by default. Its stderr is always ours. */
  stdout?: 'inherit' | 'stderr' | 'ignore';
}

export interface ProfileResult extends ResultHeader, Stopped, Collected {
  /** The name of the script or the command. */
  script: string;
  args: readonly string[];
  pid: number;
  thresholdNs: number;
}

const STDOUT = { inherit: 1, stderr: 2, ignore: 'ignore' } as const;

/** Runs an unmodified program, and says where its loops' time went and what stalled them. */
export async function profile(
  script: string,
  options: ProfileOptions = {},
): Promise<ProfileResult> {
  const program = findProgram(script, options);
  const { thresholdMs = 50, stdout = 'inherit', foreground = false, children = true } = options;
  checkStopOptions(options);
  checkInteger('thresholdMs', thresholdMs, 1, 3_600_000);
  checkChoice('stdout', stdout, Object.keys(STDOUT));
  const runtime = await findRuntime(options.node, program);

  const config: ProfileConfig = {
    stallNs: thresholdMs * 1e6,
    shortestNs: options.timeline ? 10_000 : null,
  };
  const launch = {
    program,
    runtime,
    choseNode: options.node !== undefined,
    agent: { experiment: 'profile', config, reach: reachOf(program, children) },
    foreground,
    stdout: STDOUT[stdout],
    stderr: 2,
  };
  return Child.run(launch, async (child) => {
    const collector = new Collector(config, child.roster);
    child.on('hello', (peer) => collector.onHello(peer));
    child.on('message', (message, peer) => collector.onMessage(message, peer));
    const stopped = await runUntilStopped(child, program, options);
    const collected = collector.result(child.cast(), stopped.stopped);
    const { main } = child.roster;
    return {
      ...header(main?.hello ?? runtime),
      script,
      args: program.args,
      pid: main?.thread.pid ?? child.group.pid,
      thresholdNs: config.stallNs,
      ...stopped,
      ...collected,
    };
  });
}
