import { Child } from '../child/launch';
import { findProgram } from '../child/program';
import { findRuntime, header, type ResultHeader } from '../child/runtime';
import { runUntilStopped, type Stopped } from '../child/stop';
import { checkStopOptions, type StopOptions, stoppableLaunch } from '../child/stop-options';
import { checkInteger } from '../common/validate';
import { type Collected, Collector } from './collector';
import { type Breach, breachesOf, checkGateOptions, type GateOptions } from './gate';

export interface ProfileOptions extends StopOptions, GateOptions {
  /** Work in one phase is a stall from this length. 50 by default. */
  thresholdMs?: number | undefined;
  /** Also collect `spans`. */
  timeline?: boolean | undefined;
}

export interface ProfileResult extends ResultHeader, Stopped, Collected {
  /** The name of the script or the command. */
  script: string;
  args: readonly string[];
  pid: number;
  thresholdNs: number;
  /** Why it failed its gate. The list is empty if it passed, and `null` if there was no gate. */
  breaches: Breach[] | null;
}

/** Runs an unmodified program, and says where its loops' time went and what stalled them. */
export async function profile(
  script: string,
  options: ProfileOptions = {},
): Promise<ProfileResult> {
  const program = findProgram(script, options);
  const { thresholdMs = 50 } = options;
  checkStopOptions(options);
  checkGateOptions(options);
  checkInteger('thresholdMs', thresholdMs, 1, 3_600_000);
  const runtime = await findRuntime(options.node, program);

  const config = {
    stallNs: thresholdMs * 1e6,
    shortestNs: options.timeline ? 10_000 : null,
  };
  const launch = stoppableLaunch({ program, runtime }, 'profile', config, options);
  return Child.run(launch, async (child) => {
    const collector = new Collector(config, child.roster);
    child.on('hello', (peer) => collector.onHello(peer));
    child.on('message', (message, peer) => collector.onMessage(message, peer));
    const stopped = await runUntilStopped(child, program, options);
    const cast = child.cast();
    const collected = collector.result(cast, stopped.stopped);
    const { main } = child.roster;
    return {
      ...header(main?.hello ?? runtime),
      script,
      args: program.args,
      pid: main?.thread.pid ?? child.group.pid,
      thresholdNs: config.stallNs,
      ...stopped,
      ...collected,
      breaches: breachesOf(collected, options, collector.stuckThreads(cast)),
    };
  });
}
