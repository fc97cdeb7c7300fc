// In the child: what every agent does before its experiment's own part.

import { getEnvironmentData, isMainThread, threadId, type Worker } from 'node:worker_threads';
import { watchEnding } from '../inside/ending';
import { epochNs, originNs } from '../loop/clock';
import { Link, startQuietly } from '../loop/link';
import { fileId } from '../loop/system';
import { removeRun } from './environment';
import { followProcesses, followWorkers } from './follow';
import { isKnownLauncher } from './launchers';
import type { ControlMessage, Run, Sender } from './messages';
import { WORKER_SCRIPT_KEY } from './names';

export interface Agent<Config> {
  run: Run<Config>;
  link: Link;
  /** The thread's own. */
  script: string;
  /** Whether this Node only starts the program, and so should be left much as it is. */
  launcher: boolean;
  /** Is called with each worker that the agent follows into, as soon as it is made. */
  onWorker?: (worker: Worker) => void;
}

function scriptOfThread(): string {
  if (!isMainThread) return String(getEnvironmentData(WORKER_SCRIPT_KEY) ?? '[worker]');
  if (process.execArgv.includes('--test')) return 'node --test';
  return '_eval' in process ? '[eval]' : (process.argv[1] ?? '[stdin]');
}

/** Joins the run's channel, and waits until uvscope knows of this thread. */
export function connect<Config>(run: Run<Config>): Agent<Config> {
  const sender: Sender = { experiment: run.experiment, pid: process.pid, threadId };
  const link = new Link(run.channel, sender);
  const script = scriptOfThread();
  const launcher =
    isMainThread && run.reach !== 'none' && isKnownLauncher(script, process.execArgv);
  // A child with an IPC channel is one that its parent means to go on working with.
  const handedOver = isMainThread && !process.send && run.parent?.stdout === fileId(1);
  link.send<ControlMessage>({
    type: 'hello',
    script,
    launcher,
    handedOverBy: (handedOver && run.parent?.pid) || null,
    node: process.versions.node,
    libuv: process.versions.uv,
    epochNs: String(epochNs()),
    originNs: originNs(),
  });
  if (!link.awaitAnswer()) throw new Error('uvscope had no descriptor left; raise ulimit -n');
  return { run, link, script, launcher };
}

/** Makes the `start` function that an experiment's agent.ts exports, and that preload.ts calls. */
export function defineAgent<Config>(
  work: (agent: Agent<Config>) => void,
  { seesEnding = true }: { seesEnding?: boolean } = {},
): (run: Run<Config>) => void {
  return (run) => {
    removeRun(process.env, run);
    const agent = connect(run);
    if (run.reach === 'all' || agent.launcher) {
      const onward = { ...run, parent: { pid: process.pid, stdout: fileId(1) } };
      followProcesses(onward, (message) => agent.link.send(message));
      if (!agent.launcher) followWorkers(onward, (worker) => agent.onWorker?.(worker));
    }
    if (!agent.launcher) {
      if (isMainThread && seesEnding)
        watchEnding((ending) => agent.link.send<ControlMessage>({ type: 'ending', ending }));
      startQuietly();
    }
    work(agent);
  };
}
