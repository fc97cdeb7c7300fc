// How the agent labels output. Frames travel on the script's own stdout, so that they stay in order
// with whatever else writes there, such as a child process. Each is one write, and small enough that
// the system never mixes it with another writer's.

/** What was running when a line was printed. */
export const VIAS = ['callback', 'tick', 'microtask', 'unknown'] as const;
export type Via = (typeof VIAS)[number];

/** 1 and 2 are the descriptors. `start` gives the clock's origin, and says if the probe is exact. */
export const FrameKind = { start: 0, stdout: 1, stderr: 2, entry: 3 } as const;

export interface Frame {
  kind: number;
  /** An index into `VIAS`, or for `start`, 1 if the probe is exact. */
  flag: number;
  position: number;
  timeNs: number;
  /** For an entry, all the loop's sleep so far. */
  sleptNs: number;
}

/** A frame opens with a random mark. Its first byte is one that UTF-8 never has. */
const MARK_BYTES = 8;
const HEADER_BYTES = MARK_BYTES + 28;
const FRAME_BYTES = 4096;

export function newMark(): string {
  return `ff${Math.random().toString(16).slice(2, 16).padEnd(14, '0')}`;
}

export class FrameWriter {
  readonly #buffer = Buffer.alloc(FRAME_BYTES);
  readonly #send: (bytes: Buffer, length: number) => void;

  constructor(mark: string, send: (bytes: Buffer, length: number) => void) {
    this.#buffer.write(mark, 'hex');
    this.#send = send;
  }

  write({ kind, flag, position, timeNs, sleptNs }: Frame, payload?: Uint8Array): void {
    const buffer = this.#buffer;
    buffer[MARK_BYTES] = kind;
    buffer[MARK_BYTES + 1] = flag;
    buffer.writeDoubleLE(position, MARK_BYTES + 4);
    buffer.writeDoubleLE(timeNs, MARK_BYTES + 12);
    buffer.writeDoubleLE(sleptNs, MARK_BYTES + 20);
    const total = payload?.length ?? 0;
    let done = 0;
    do {
      const length = Math.min(total - done, FRAME_BYTES - HEADER_BYTES);
      buffer.writeUInt16LE(length, MARK_BYTES + 2);
      if (payload)
        buffer.set(
          length === total ? payload : payload.subarray(done, done + length),
          HEADER_BYTES,
        );
      this.#send(buffer, HEADER_BYTES + length);
      done += length;
    } while (done < total);
  }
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
    let at = 0;
    for (;;) {
      const start = this.#findMark(bytes, at);
      if (start > at) this.#receive(undefined, bytes.subarray(at, start));
      at = start;
      if (start + HEADER_BYTES > bytes.length) break;
      const end = start + HEADER_BYTES + bytes.readUInt16LE(start + MARK_BYTES + 2);
      if (end > bytes.length) break;
      const frame = {
        kind: bytes[start + MARK_BYTES] as number,
        flag: bytes[start + MARK_BYTES + 1] as number,
        position: bytes.readDoubleLE(start + MARK_BYTES + 4),
        timeNs: bytes.readDoubleLE(start + MARK_BYTES + 12),
        sleptNs: bytes.readDoubleLE(start + MARK_BYTES + 20),
      };
      this.#receive(frame, bytes.subarray(start + HEADER_BYTES, end));
      at = end;
    }
    this.#rest = bytes.subarray(at);
  }

  end(): void {
    if (this.#rest.length > 0) this.#receive(undefined, this.#rest);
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
