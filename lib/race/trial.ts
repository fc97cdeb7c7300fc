import { createHash } from 'node:crypto';
import { Child, type Ending, type Script } from '../child/launch';
import type { Runtime } from '../child/runtime';
import { whileAbortable } from '../child/signals';
import type { RaceConfig } from './agent';

export interface TrialSetup {
  runtime: Runtime;
  script: Script;
  timeoutMs: number;
  by: 'output' | 'exit-code';
  children: boolean;
  signal: AbortSignal | undefined;
}

export interface Trial extends Ending {
  /** The same for trials that have the same outcome. */
  key: string;
  timedOut: boolean;
  stdout: Head;
  stderr: Head;
}

/** The start of a stream, and its whole length. */
export class Head {
  bytes: number = 0;
  readonly #limit: number;
  readonly #chunks: Buffer[] = [];

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(chunk: Buffer): void {
    if (this.bytes < this.#limit) this.#chunks.push(chunk);
    this.bytes += chunk.length;
  }

  kept(limit: number = this.#limit): Buffer {
    return Buffer.concat(this.#chunks, Math.min(this.bytes, limit, this.#limit));
  }
}

/** Runs the script once. The result is `undefined` if the signal cut the run short. */
export async function runTrial(setup: TrialSetup, config?: RaceConfig): Promise<Trial | undefined> {
  const hash = createHash('sha256');
  const [stdout, stderr] = [new Head(1 << 20), new Head(1 << 11)];
  const child = new Child({
    runtime: setup.runtime,
    script: setup.script,
    agent: config && { experiment: 'race', config, spreads: setup.children },
    stdout(chunk: Buffer): void {
      stdout.add(chunk);
      if (setup.by === 'output') hash.update(chunk);
    },
    stderr: (chunk: Buffer) => stderr.add(chunk),
  });
  let late = false;
  const timer = setTimeout(() => {
    late = true;
    child.destroy();
  }, setup.timeoutMs);
  try {
    const ending = await whileAbortable(setup.signal, () => child.destroy(), child.ended);
    if (setup.signal?.aborted) return undefined;
    const timedOut = late && ending.exitCode === null;
    const key = `${hash.digest('base64')} ${ending.exitCode} ${ending.signal} ${timedOut}`;
    return { ...ending, key, timedOut, stdout, stderr };
  } finally {
    clearTimeout(timer);
    child.destroy(); // what one trial leaves running would disturb the next
  }
}

/** Calls `work` for each index, `jobs` at a time, until the signal aborts or a call fails. */
export async function repeat(
  count: number,
  jobs: number,
  signal: AbortSignal | undefined,
  work: (index: number) => Promise<void>,
): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    try {
      while (next < count && !signal?.aborted) await work(next++);
    } finally {
      next = count;
    }
  };
  await Promise.all(Array.from({ length: Math.min(jobs, count) }, worker));
}
