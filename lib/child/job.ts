import { codedError } from '../common/errors';
import { checkFunction, checkOptions, checkSignal } from '../common/validate';
import { Child } from './launch';
import { ownProgram } from './program';
import type { Runtime } from './runtime';
import type { JobMessage } from './serve';
import { whileAbortable } from './signals';

/** The options of every function that takes a while. */
export interface WorkOptions {
  /** Stops the work early. The result holds what there was. */
  signal?: AbortSignal | undefined;
  onProgress?: ((done: number, total: number) => void) | undefined;
}

export function checkWorkOptions(options: WorkOptions): void {
  checkOptions(options);
  checkSignal(options.signal);
  if (options.onProgress !== undefined) checkFunction('onProgress', options.onProgress);
}

/** Runs an experiment's `job.ts` in a process of its own, where nothing else disturbs the loop. */
export async function runJob<Message>(
  runtime: Runtime,
  experiment: string,
  input: unknown,
  signal: AbortSignal | undefined,
  receive: (message: Message) => void,
): Promise<void> {
  let complaint = '';
  const launch = {
    runtime,
    program: ownProgram(`${experiment}/job.js`),
    agent: { experiment, config: input, reach: 'none' },
    stdout: 'ignore',
    stderr(chunk: Buffer): void {
      complaint += chunk;
    },
  } as const;
  const ending = await Child.run(launch, (child) => {
    child.on('message', ({ found }: JobMessage<Message>) => receive(found));
    return whileAbortable(signal, () => child.group.destroy(), child.ended);
  });
  if (ending.exitCode === 0 || signal?.aborted) return;
  throw experimentFailed(experiment, runtime, complaint || String(ending.signal));
}

export function experimentFailed(experiment: string, runtime: Runtime, reason: string): Error {
  const message = `${experiment} failed on Node ${runtime.node}:\n${reason.trim()}`;
  return codedError('ERR_UVSCOPE_EXPERIMENT_FAILED', message);
}
