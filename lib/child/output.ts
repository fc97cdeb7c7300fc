import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import { fileId, openPipe } from '../loop/system';

/** Takes a stream's data. While a promise that it returns is pending, the program is made to wait. */
export type Reader = (chunk: Buffer) => unknown;

/** How long a finished program's pipes are left open for a process that it left behind. */
const QUIET_MS = 200;

/** The pipe that is one of a program's outputs. */
export class OutputPipe {
  readonly id: number;
  /** For the program. This process closes its own copy in `read`. */
  readonly writingEnd: number;
  readonly #stream: Socket;
  readonly #reader: Reader;
  #writingEndOpen = true;

  constructor(reader: Reader) {
    const { reading, writing } = openPipe();
    this.id = fileId(writing);
    this.writingEnd = writing;
    this.#stream = new Socket({ fd: reading, writable: false });
    this.#reader = reader;
  }

  /** Settles when every writer has closed it, or it has been quiet for a while after `ended`. */
  async read(ended: Promise<unknown>): Promise<void> {
    this.#closeWritingEnd();
    const stream = this.#stream;
    let busy = false;
    let chunks = 0;
    let watch: NodeJS.Timeout | undefined;
    const closeWhenQuiet = (): void => {
      if (stream.destroyed) return;
      const seen = chunks;
      // The immediate lets poll deliver what arrived while this process was held up.
      watch = setTimeout(setImmediate, QUIET_MS, () =>
        !busy && chunks === seen ? this.close() : closeWhenQuiet(),
      );
    };
    ended.then(closeWhenQuiet);
    try {
      for await (const chunk of stream) {
        busy = true;
        await this.#reader(chunk);
        busy = false;
        chunks++;
      }
    } catch (error) {
      if (busy || (error as NodeJS.ErrnoException).code !== 'ERR_STREAM_PREMATURE_CLOSE')
        throw error;
    } finally {
      clearTimeout(watch);
    }
  }

  /** From now on the program's writes fail, as they do on any pipe whose reader has gone. */
  close(): void {
    this.#closeWritingEnd();
    this.#stream.destroy();
  }

  #closeWritingEnd(): void {
    if (this.#writingEndOpen) closeSync(this.writingEnd);
    this.#writingEndOpen = false;
  }
}
