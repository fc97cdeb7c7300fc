// In the child: a worker's stdout and stderr are passed on by its parent, some time later. To show
// the worker's own phase all the same, the worker sends a label for each write, with its offset in
// the stream, and the parent says which offset it is passing on.
import type { Readable, Writable } from 'node:stream';
import type { Worker } from 'node:worker_threads';
import { onStream, replace, toBytes } from './capture';
import { STREAMS, type WorkerText } from './frames';

/** What a worker's stream is handing to its listeners at this moment. */
let passing: { chunk: unknown; text: WorkerText } | undefined;

/** Where `chunk` came from, if it is a worker's text that is being passed on unchanged. */
export function sourceOf(chunk: unknown): WorkerText | undefined {
  return passing !== undefined && passing.chunk === chunk ? passing.text : undefined;
}

/** In the parent. A `data` listener would make the streams flow, so it watches them emit. */
export function watchPassingOn(worker: Worker): void {
  const { threadId } = worker;
  for (const stream of STREAMS) {
    const readable: Readable = worker[stream];
    const { emit } = readable;
    let offset = 0;
    replace(readable, 'emit', (event: string, ...args: unknown[]): boolean => {
      if (event !== 'data') return emit.call(readable, event, ...args);
      const [chunk, outer] = [args[0] as Buffer | string, passing];
      passing = { chunk, text: { threadId, stream, offset } };
      offset += Buffer.byteLength(chunk, readable.readableEncoding ?? undefined);
      try {
        return emit.call(readable, event, ...args);
      } finally {
        passing = outer;
      }
    });
  }
}

/** In the worker. Its streams hold writes back, so only `write` itself is called in their phase. */
export function watchWrites(
  onWrite: (fd: 1 | 2, offset: number, from: WorkerText | undefined) => void,
): void {
  onStream((writable: Writable, fd) => {
    const { write } = writable;
    let offset = 0;
    replace(writable, 'write', (...args: Parameters<typeof write>): boolean => {
      const [chunk, encoding] = args;
      if (typeof chunk === 'string' || ArrayBuffer.isView(chunk)) {
        onWrite(fd, offset, sourceOf(chunk));
        offset += toBytes(chunk, encoding).length;
      }
      return write.apply(writable, args);
    });
  });
}
