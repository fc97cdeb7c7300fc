// How an agent labels output. Frames travel on the program's own stdout, so that they stay in order
// with whatever else writes there, such as a shell. Each is one write, and small enough that the
// system never mixes it with another writer's.

/**
 * - `start`: the thread's agent is running.
 * - `text`: the payload was printed.
 * - `queued`: a worker wrote text, which will be printed when its parent passes that on.
 * - `entry`: a phase was entered.
 * - `notes`: the payload is the JSON of some of those in notes.ts.
 */
export const FRAME_KINDS = ['start', 'text', 'queued', 'entry', 'notes'] as const;

export const STREAMS = ['stdout', 'stderr'] as const;
export type Stream = (typeof STREAMS)[number];

/** A place in all that one worker has written to one of its streams. */
export interface WorkerText {
  threadId: number;
  stream: Stream;
  offset: number;
}

export interface Frame {
  /** An index into `FRAME_KINDS`. */
  kind: number;
  /** An index into `STREAMS`. */
  stream: number;
  /** An index into `VIAS`. */
  via: number;
  /** 1 if the probe's precision was exact. */
  exact: number;
  /** 1 if another addon had nested the run. */
  nested: number;
  /** 1 if the payload goes on in the next frame. The writer sets it. */
  more: number;
  /** For text, the numbers that notes give its callback and its own line. 0 if there is none. */
  callback: number;
  origin: number;
  pid: number;
  threadId: number;
  position: number;
  /** On the clock of the sender's process. */
  timeNs: number;
  /** For an entry, all the loop's sleep so far. */
  sleptNs: number;
  /** For queued text, how many bytes the worker had written to the stream before. */
  offset: number;
  /** If the text is a worker's, which the sender is only passing on, its `WorkerText`. If not, 0. */
  fromThreadId: number;
  fromStream: number;
  fromOffset: number;
}

/** A frame opens with a random mark. Its first byte is one that UTF-8 never has. */
const MARK_BYTES = 8;
/** Where each field is, after the mark. `length` is the payload's. */
const AT = {
  ...{ kind: 8, stream: 9, via: 10, exact: 11, nested: 12, more: 13, fromStream: 14, length: 15 },
  ...{ pid: 17, threadId: 21, fromThreadId: 25, origin: 29, callback: 33 },
  ...{ position: 41, timeNs: 49, sleptNs: 57, offset: 65, fromOffset: 73 },
} as const;
const HEADER_BYTES = 81;
/** PIPE_BUF. */
const FRAME_BYTES = process.platform === 'linux' ? 4096 : 512;

export function newMark(): string {
  return `ff${Math.random().toString(16).slice(2, 16).padEnd(14, '0')}`;
}

/** Writes the first `length` bytes, and returns whether it could. */
export type Send = (bytes: Buffer, length: number) => boolean;

export class FrameWriter {
  readonly #buffer = Buffer.alloc(FRAME_BYTES);
  readonly #view = new DataView(this.#buffer.buffer);

  constructor(mark: string) {
    this.#buffer.write(mark, 'hex');
  }

  /** A long payload takes several frames. Returns false if the first could not be sent. */
  write(frame: Frame, payload: Uint8Array | undefined, send: Send): boolean {
    const [buffer, view] = [this.#buffer, this.#view];
    view.setUint8(AT.kind, frame.kind);
    view.setUint8(AT.stream, frame.stream);
    view.setUint8(AT.via, frame.via);
    view.setUint8(AT.exact, frame.exact);
    view.setUint8(AT.fromStream, frame.fromStream);
    view.setUint8(AT.nested, frame.nested);
    view.setUint32(AT.origin, frame.origin);
    view.setFloat64(AT.callback, frame.callback);
    view.setUint32(AT.pid, frame.pid);
    view.setUint32(AT.threadId, frame.threadId);
    view.setUint32(AT.fromThreadId, frame.fromThreadId);
    view.setFloat64(AT.position, frame.position);
    view.setFloat64(AT.timeNs, frame.timeNs);
    view.setFloat64(AT.sleptNs, frame.sleptNs);
    view.setFloat64(AT.offset, frame.offset);
    view.setFloat64(AT.fromOffset, frame.fromOffset);
    const total = payload?.length ?? 0;
    let done = 0;
    do {
      const length = Math.min(total - done, FRAME_BYTES - HEADER_BYTES);
      view.setUint16(AT.length, length);
      view.setUint8(AT.more, Number(done + length < total));
      if (payload) {
        buffer.set(
          length === total ? payload : payload.subarray(done, done + length),
          HEADER_BYTES,
        );
      }
      if (!send(buffer, HEADER_BYTES + length)) return done > 0;
      done += length;
    } while (done < total);
    return true;
  }
}

function readFrame(view: DataView, start: number): Frame {
  return {
    kind: view.getUint8(start + AT.kind),
    stream: view.getUint8(start + AT.stream),
    via: view.getUint8(start + AT.via),
    exact: view.getUint8(start + AT.exact),
    fromStream: view.getUint8(start + AT.fromStream),
    nested: view.getUint8(start + AT.nested),
    more: view.getUint8(start + AT.more),
    origin: view.getUint32(start + AT.origin),
    callback: view.getFloat64(start + AT.callback),
    pid: view.getUint32(start + AT.pid),
    threadId: view.getUint32(start + AT.threadId),
    fromThreadId: view.getUint32(start + AT.fromThreadId),
    position: view.getFloat64(start + AT.position),
    timeNs: view.getFloat64(start + AT.timeNs),
    sleptNs: view.getFloat64(start + AT.sleptNs),
    offset: view.getFloat64(start + AT.offset),
    fromOffset: view.getFloat64(start + AT.fromOffset),
  };
}

/** Splits a stream into frames and the bytes between them, which come with no frame. */
export class FrameReader {
  readonly #mark: Buffer;
  readonly #receive: (frame: Frame | undefined, payload: Buffer) => void;
  #rest: Buffer = Buffer.alloc(0);

  constructor(mark: string, receive: (frame: Frame | undefined, payload: Buffer) => void) {
    this.#mark = Buffer.from(mark, 'hex');
    this.#receive = receive;
  }

  push(chunk: Buffer): void {
    const bytes = this.#rest.length > 0 ? Buffer.concat([this.#rest, chunk]) : chunk;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let at = 0;
    for (;;) {
      const start = this.#findMark(bytes, at);
      if (start > at) this.#receive(undefined, bytes.subarray(at, start));
      at = start;
      if (start + HEADER_BYTES > bytes.length) break;
      const end = start + HEADER_BYTES + view.getUint16(start + AT.length);
      if (end > bytes.length) break;
      this.#receive(readFrame(view, start), bytes.subarray(start + HEADER_BYTES, end));
      at = end;
    }
    this.#rest = bytes.subarray(at);
  }

  /** What is left is text if it only began like a mark. Part of a frame, in a pipe that was closed, is not. */
  end(): void {
    const { length } = this.#rest;
    if (length > 0 && length < MARK_BYTES) this.#receive(undefined, this.#rest);
  }

  /** Where the next mark begins, even one that the end of `bytes` cuts short. */
  #findMark(bytes: Buffer, from: number): number {
    for (let at = from; at < bytes.length; at++) {
      let same = 0;
      while (same < MARK_BYTES && bytes[at + same] === this.#mark[same]) same++;
      if (same === MARK_BYTES || at + same === bytes.length) return at;
    }
    return bytes.length;
  }
}
