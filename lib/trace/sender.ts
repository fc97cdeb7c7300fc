// In the child: puts this thread's frames on their way.
import { threadId } from 'node:worker_threads';
import type { Run } from '../child/messages';
import { VIAS, via } from '../inside/via';
import { nowNs } from '../loop/clock';
import { host } from '../loop/host';
import type { Link } from '../loop/link';
import { fileId, writeAll } from '../loop/system';
import {
  FRAME_KINDS,
  type Frame,
  FrameWriter,
  type Send,
  STREAMS,
  type WorkerText,
} from './frames';
import type { Recorder } from './recorder';

/** Frames of a thread that has neither of the trace's pipes, and so prints nothing that is traced. */
export interface FramesMessage {
  type: 'frames';
  base64: string;
}

const [START, TEXT, QUEUED, ENTRY, NOTES] = (
  ['start', 'text', 'queued', 'entry', 'notes'] as const
).map((kind) => FRAME_KINDS.indexOf(kind)) as [number, number, number, number, number];

const TO_DESCRIPTOR: Record<1 | 2, Send> = {
  1: (bytes, length) => writeAll(1, bytes, length),
  2: (bytes, length) => writeAll(2, bytes, length),
};

export class FrameSender {
  /** If callbacks are being recorded, it says which of them is printing. */
  recorder: Recorder | undefined;
  readonly #writer: FrameWriter;
  /** The trace's pipes, in the order of `STREAMS`. */
  readonly #pipes: (number | null)[];
  readonly #toChannel: Send;
  /** Filled afresh for each frame, so that a phase entry makes no garbage. */
  readonly #frame: Frame = {
    ...{ kind: START, stream: 0, via: 0, exact: 0, pid: process.pid, threadId },
    ...{ position: 0, timeNs: 0, sleptNs: 0, offset: 0 },
    ...{ nested: 0, more: 0, callback: 0, origin: 0 },
    ...{ fromThreadId: 0, fromStream: 0, fromOffset: 0 },
  };

  constructor(mark: string, { pipes }: Run, link: Link) {
    this.#writer = new FrameWriter(mark);
    this.#pipes = STREAMS.map((stream) => pipes[stream]);
    this.#toChannel = (bytes, length) => {
      link.send<FramesMessage>({ type: 'frames', base64: bytes.toString('base64', 0, length) });
      return true;
    };
    this.#sendAnywhere(undefined);
  }

  entry(position: number, timeNs: number, sleptNs: number): void {
    const frame = this.#frame;
    frame.kind = ENTRY;
    frame.position = position;
    frame.timeNs = timeNs;
    frame.sleptNs = sleptNs;
    this.#sendAnywhere(undefined);
  }

  notes(json: Uint8Array): void {
    this.#frame.kind = NOTES;
    this.#sendAnywhere(json);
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
    // This may send notes, and so comes before the frame is filled. Passing text on is not printing.
    const printing = from ? undefined : this.recorder?.printing();
    const frame = this.#frame;
    frame.callback = printing?.callback ?? 0;
    frame.origin = printing?.origin ?? 0;
    frame.kind = kind;
    frame.stream = stream;
    frame.timeNs = nowNs();
    frame.via = VIAS.indexOf(via());
    frame.position = host.position();
    frame.nested = Number(host.nestedRuns() > 0);
    frame.fromThreadId = from?.threadId ?? 0;
    frame.fromStream = from ? STREAMS.indexOf(from.stream) : 0;
    frame.fromOffset = from?.offset ?? 0;
  }

  /** The two streams stay in order with each other if both go by stdout, so they do while they can. */
  #sendBeside(fd: 1 | 2, payload: Uint8Array | undefined): boolean {
    return (fd === 2 && this.#sendIfTraced(1, payload)) || this.#send(payload, TO_DESCRIPTOR[fd]);
  }

  #sendAnywhere(payload: Uint8Array | undefined): void {
    if (!this.#sendIfTraced(1, payload) && !this.#sendIfTraced(2, payload)) {
      this.#send(payload, this.#toChannel);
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
