// In the child: puts this thread's frames on their way.
import { threadId } from 'node:worker_threads';
import type { Run } from '../child/messages';
import { nowNs } from '../loop/clock';
import { host } from '../loop/host';
import type { Link } from '../loop/link';
import { fileId, writeAll } from '../loop/system';
import { VIAS, via } from '../loop/via';
import {
  FRAME_KINDS,
  type Frame,
  FrameWriter,
  type Send,
  STREAMS,
  type WorkerText,
} from './frames';

/** Frames of a thread that has neither of the trace's pipes, and so prints nothing that is traced. */
export interface FramesMessage {
  type: 'frames';
  base64: string;
}

const [START, TEXT, QUEUED, ENTRY] = (['start', 'text', 'queued', 'entry'] as const).map((kind) =>
  FRAME_KINDS.indexOf(kind),
) as [number, number, number, number];

const TO_DESCRIPTOR: Record<1 | 2, Send> = {
  1: (bytes, length) => writeAll(1, bytes, length),
  2: (bytes, length) => writeAll(2, bytes, length),
};

export class FrameSender {
  readonly #writer: FrameWriter;
  /** The trace's pipes, in the order of `STREAMS`. */
  readonly #pipes: (number | null)[];
  readonly #toChannel: Send;
  /** Filled afresh for each frame, so that a phase entry makes no garbage. */
  readonly #frame: Frame = {
    ...{ kind: START, stream: 0, via: 0, exact: 0, pid: process.pid, threadId },
    ...{ position: 0, timeNs: 0, sleptNs: 0, offset: 0 },
    ...{ fromThreadId: 0, fromStream: 0, fromOffset: 0 },
  };

  constructor(mark: string, { pipes }: Run, link: Link) {
    this.#writer = new FrameWriter(mark);
    this.#pipes = STREAMS.map((stream) => pipes[stream]);
    this.#toChannel = (bytes, length) => {
      link.send<FramesMessage>({ type: 'frames', base64: bytes.toString('base64', 0, length) });
      return true;
    };
    this.#sendAnywhere();
  }

  entry(position: number, timeNs: number, sleptNs: number): void {
    const frame = this.#frame;
    frame.kind = ENTRY;
    frame.position = position;
    frame.timeNs = timeNs;
    frame.sleptNs = sleptNs;
    this.#sendAnywhere();
  }

  /** Prints `bytes` with their label. Returns false, and does nothing, if `fd` is not being traced. */
  text(fd: 1 | 2, bytes: Uint8Array, from: WorkerText | undefined): boolean {
    const stream = this.#streamOf(fd);
    if (stream < 0) return false;
    this.#label(TEXT, stream, from);
    return this.#sendBeside(fd, bytes);
  }

  /** Labels what this worker is about to write, from `offset`, to the stream that has `fd`'s name. */
  queued(fd: 1 | 2, offset: number, from: WorkerText | undefined): void {
    if (this.#streamOf(fd) < 0) return;
    this.#label(QUEUED, fd - 1, from);
    this.#frame.offset = offset;
    this.#sendBeside(fd, undefined);
  }

  /** It is asked at every write, since the program may close a descriptor and open a file on it. */
  #streamOf(fd: 1 | 2): number {
    return this.#pipes.indexOf(fileId(fd));
  }

  #label(kind: number, stream: number, from: WorkerText | undefined): void {
    const frame = this.#frame;
    frame.kind = kind;
    frame.stream = stream;
    frame.timeNs = nowNs();
    frame.via = VIAS.indexOf(via());
    frame.position = host.position();
    frame.fromThreadId = from?.threadId ?? 0;
    frame.fromStream = from ? STREAMS.indexOf(from.stream) : 0;
    frame.fromOffset = from?.offset ?? 0;
  }

  /** The two streams stay in order with each other if both go by stdout, so they do while they can. */
  #sendBeside(fd: 1 | 2, payload: Uint8Array | undefined): boolean {
    return (fd === 2 && this.#sendIfTraced(1, payload)) || this.#send(payload, TO_DESCRIPTOR[fd]);
  }

  #sendAnywhere(): void {
    if (!this.#sendIfTraced(1, undefined) && !this.#sendIfTraced(2, undefined)) {
      this.#send(undefined, this.#toChannel);
    }
  }

  #sendIfTraced(fd: 1 | 2, payload: Uint8Array | undefined): boolean {
    return this.#streamOf(fd) >= 0 && this.#send(payload, TO_DESCRIPTOR[fd]);
  }

  #send(payload: Uint8Array | undefined, send: Send): boolean {
    this.#frame.exact = Number(host.precision === 'exact');
    return this.#writer.write(this.#frame, payload, send);
  }
}
