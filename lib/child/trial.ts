import { createHash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { keepLooking } from './census';
import type { Target } from './command-line';
import type { ExitStatus } from './keeper';
import { type AgentSetup, Child } from './launch';
import type { Unwatched } from './messages';
import { describeNode, HAS_PROC } from './processes';
import type { Peer } from './roster';
import { whileAbortable } from './signals';

export interface TrialSetup extends Target {
  timeoutMs: number;
  by: 'output' | 'exit-code';
  signal: AbortSignal | undefined;
  agent?: AgentSetup | undefined;
  onMessage?: (message: never, peer: Peer) => void;
  /** With no agent, watch the command's processes to see whether it starts a Node. */
  looksForNode?: boolean;
}

export interface Trial extends ExitStatus {
  /** The same for trials that have the same outcome. */
  key: string;
  timedOut: boolean;
  stdout: Head;
  stderr: Head;
  /** Whether it started a Node, if that was looked for or an agent could tell. */
  startedNode: boolean | undefined;
  unwatched: Unwatched[];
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

/** Node takes several times as long as this to start. */
const LOOK_MS = 3;

/** The result ends the search, and says whether the child started a Node. */
function lookForNode({ group }: Child): () => boolean {
  let seen = false;
  const stop = keepLooking(LOOK_MS, 0.2, () => {
    seen = group.descendants().some(describeNode);
    return !seen;
  });
  return () => {
    stop();
    return seen;
  };
}

/** Runs the program once. The result is `undefined` if the signal cut the run short. */
export function runTrial(setup: TrialSetup): Promise<Trial | undefined> {
  const hash = createHash('sha256');
  const [stdout, stderr] = [new Head(1 << 20), new Head(1 << 18)];
  let onOutput = (): void => {};
  const launch = {
    ...setup,
    stdout(chunk: Buffer): void {
      stdout.add(chunk);
      if (setup.by === 'output') hash.update(chunk);
      onOutput();
    },
    stderr(chunk: Buffer): void {
      stderr.add(chunk);
      onOutput();
    },
  };
  return Child.run(launch, async (child) => {
    const { group } = child;
    if (setup.onMessage) child.on('message', setup.onMessage as (message: unknown) => void);
    const sawNode = setup.looksForNode && HAS_PROC ? lookForNode(child) : undefined;
    let [late, overran] = [false, false];
    const timer = setTimeout(() => {
      late = true;
      if (!group.exited) return group.destroy();
      // The program exited in time, so only a child that goes on printing makes the trial late.
      onOutput = () => {
        overran = true;
        group.destroy();
      };
    }, setup.timeoutMs);
    try {
      const ending = await whileAbortable(setup.signal, () => group.destroy(), child.ended);
      if (setup.signal?.aborted) return undefined;
      const timedOut = overran || (late && ending.signal === 'SIGKILL');
      const key = `${hash.digest('base64')} ${ending.exitCode} ${ending.signal} ${timedOut}`;
      const { threads, unwatched } = child.cast();
      const startedNode = setup.agent ? threads.length + unwatched.length > 0 : sawNode?.();
      return { ...ending, key, timedOut, stdout, stderr, startedNode, unwatched };
    } finally {
      clearTimeout(timer);
      sawNode?.();
      group.destroy(); // what one trial leaves running would disturb the next
    }
  });
}

/**
 * Calls `work` for each index, `jobs` at a time, until the signal aborts or a call fails. After a
 * failure, the signal that `work` is given aborts, and the calls that are under way are waited for.
 */
export async function repeat(
  count: number,
  jobs: number,
  signal: AbortSignal | undefined,
  work: (index: number, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const cut = new AbortController();
  setMaxListeners(jobs + 1, cut.signal);
  const failures: unknown[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    try {
      while (next < count && !cut.signal.aborted && !signal?.aborted)
        await work(next++, cut.signal);
    } catch (error) {
      failures.push(error);
      cut.abort();
    }
  };
  const all = Promise.all(Array.from({ length: Math.min(jobs, count) }, worker));
  await whileAbortable(signal, () => cut.abort(), all);
  if (failures.length > 0) throw failures[0];
}
