// Whether poll ends while descriptors are still ready, tried on this process's own loop.
//
// libuv asks the system for a batch of 1,024 events, and asks again only if the batch was full. So
// its limit on batches is met only while more than 1,024 descriptors are ready all the time.
import { closeSync, writeSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { setImmediate as nextCheck } from 'node:timers/promises';
import { openPipe, type PipeEnds } from '../loop/system';
import { type ClaimId, type Judgement, verdictOf } from './claim';

const FEW_PIPES = 100;
const MANY_PIPES = 1100;
/** Two for each pipe, and room for those that the process has open already. */
const DESCRIPTORS_NEEDED = 2 * MANY_PIPES + 100;
/** A poll that has run this many callbacks is taken to have no limit, and is let end. */
const MAX_CALLBACKS = 200_000;

const BYTE = Buffer.alloc(1);

/** Returns `null`, and leaves none open, if there are too few descriptors. */
function openPipes(count: number): PipeEnds[] | null {
  const pipes: PipeEnds[] = [];
  try {
    while (pipes.length < count) pipes.push(openPipe());
    return pipes;
  } catch (error) {
    for (const fd of pipes.flatMap(Object.values)) closeSync(fd);
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'EMFILE' || code === 'ENFILE') return null;
    throw error;
  }
}

/** How many callbacks one poll runs, if each makes its own pipe readable again. Closes the pipes. */
async function callbacksInOnePoll(pipes: PipeEnds[]): Promise<number> {
  let callbacks = 0;
  // libuv reads again at once after a read that fills its buffer, so this has a byte to spare.
  const buffer = Buffer.alloc(BYTE.length + 1);
  await nextCheck();
  const readers = pipes.map(({ reading, writing }) => {
    const callback = (): boolean => {
      if (++callbacks < MAX_CALLBACKS) writeSync(writing, BYTE);
      return true;
    };
    writeSync(writing, BYTE);
    const options = { fd: reading, writable: false, onread: { buffer, callback } };
    return new Socket(options as SocketConstructorOpts);
  });
  await nextCheck();
  for (const reader of readers) reader.destroy();
  for (const { writing } of pipes) closeSync(writing);
  return callbacks;
}

export const POLL_LIMIT_EXPERIMENTS = {
  async 'poll-limit'(): Promise<Judgement> {
    const seen: number[] = [];
    for (const count of [FEW_PIPES, MANY_PIPES]) {
      const pipes = openPipes(count);
      if (!pipes) {
        return {
          verdict: 'varies',
          evidence: `Not tested: keeping ${MANY_PIPES} pipes readable needs a descriptor limit of ${DESCRIPTORS_NEEDED}. Raise it with ulimit -n ${DESCRIPTORS_NEEDED}.`,
        };
      }
      seen.push(await callbacksInOnePoll(pipes));
    }
    return {
      verdict: verdictOf(...seen.map((callbacks) => callbacks > 0 && callbacks < MAX_CALLBACKS)),
      evidence: `Each callback made its pipe readable again, for up to ${MAX_CALLBACKS} callbacks. One poll ran ${seen[0]} with ${FEW_PIPES} pipes, and ${seen[1]} with ${MANY_PIPES}.`,
    };
  },
} satisfies Partial<Record<ClaimId, () => Promise<Judgement>>>;
