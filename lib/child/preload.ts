// Node loads this through NODE_OPTIONS, before the script. Any Node at all may do so, and must then
// still run. So it is compiled for Node 6, and leaves all the rest to an agent that it tries to load.
import type { ControlMessage, Run, Sender } from './messages';
import { RUNS_KEY } from './names';

/** Leaves no trace in the module cache. A script that loads uvscope then gets a copy of its own. */
function forget({ id, children }: NodeJS.Module): void {
  delete require.cache[id];
  children.forEach(forget);
}

function noteUnwatched({ experiment, notes }: Run, reason: string, threadId: number): void {
  const { pid } = process;
  const unwatched = { pid, reason: threadId === 0 ? reason : `in thread ${threadId}, ${reason}` };
  const message: ControlMessage & Sender = {
    experiment,
    pid,
    threadId,
    type: 'unwatched',
    unwatched,
  };
  try {
    // biome-ignore lint/style/useNodejsImportProtocol: an old Node does not know it
    require('fs').appendFileSync(notes, `${JSON.stringify(message)}\n`);
  } catch (_error) {} // the run is over, or this process may not write there
}

function startAgents(): void {
  const isOld = Number.parseInt(process.versions.node, 10) < 18;
  const threads: typeof import('node:worker_threads') | undefined = isOld
    ? undefined
    : require('node:worker_threads');
  // A thread with no port is Node's own, for module hooks.
  if (threads && !threads.isMainThread && !threads.parentPort) return;
  const runs =
    threads && !threads.isMainThread
      ? threads.getEnvironmentData(RUNS_KEY)
      : JSON.parse(process.env[RUNS_KEY] ?? '[]');
  for (const run of (runs ?? []) as Run[]) {
    if (run.preload !== __filename) continue;
    try {
      if (isOld) throw new Error(`Node ${process.versions.node} is too old, and 18 is needed`);
      require(`${__dirname}/../${run.experiment}/agent.js`).start(run);
    } catch (error) {
      noteUnwatched(run, (error as Error).message.split('\n')[0] as string, threads?.threadId ?? 0);
    }
    forget(module);
  }
}

// A worker's own `execArgv` may have been given the flag, and `node --test` adds it to its children's.
const { execArgv } = process;
for (let at = execArgv.length - 1; at >= 0; at--) {
  if (execArgv[at] === `--require=${__filename}`) execArgv.splice(at, 1);
}
forget(module);
startAgents();
