import { join } from 'node:path';
import { codedError } from '../common/errors';
import { ROOT } from '../common/root';
import { checkFunction, checkOptions, checkSignal } from '../common/validate';
import { Child, type Reader } from './launch';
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

/** Reads a line of JSON at a time. */
export function messageReader<Message>(receive: (message: Message) => void): Reader {
  let parts: Buffer[] = [];
  return (chunk) => {
    let from = 0;
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n', from)) {
      receive(JSON.parse(String(Buffer.concat([...parts, chunk.subarray(from, end)]))));
      parts = [];
      from = end + 1;
    }
    parts.push(chunk.subarray(from));
  };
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
  const child = new Child({
    runtime,
    script: { path: join(ROOT, 'dist', experiment, 'job.js'), args: [JSON.stringify(input)] },
    stdout: messageReader(receive),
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
