import { join } from 'node:path';
import { codedError } from '../loop/errors';
import { ROOT } from '../loop/root';
import { checkFunction, checkOptions, checkSignal } from '../loop/validate';
import { Child } from './launch';
import type { Runtime } from './runtime';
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
  let unread = Buffer.alloc(0);
  let complaint = '';
  const child = new Child({
    runtime,
    script: { path: join(ROOT, 'dist', experiment, 'job.js'), args: [JSON.stringify(input)] },
    stdout(chunk: Buffer): void {
      unread = Buffer.concat([unread, chunk]);
      for (let end = unread.indexOf('\n'); end >= 0; end = unread.indexOf('\n')) {
        receive(JSON.parse(unread.toString('utf8', 0, end)));
        unread = unread.subarray(end + 1);
      }
    },
    stderr(chunk: Buffer): void {
      complaint += chunk;
    },
  });
  const ending = await whileAbortable(signal, () => child.destroy(), child.ended);
  if (ending.exitCode === 0 || signal?.aborted) return;
  throw experimentFailed(experiment, runtime, complaint || String(ending.signal));
}

export function experimentFailed(experiment: string, runtime: Runtime, reason: string): Error {
  const message = `${experiment} failed on Node ${runtime.node}:\n${reason.trim()}`;
  return codedError('ERR_UVSCOPE_EXPERIMENT_FAILED', message);
}
