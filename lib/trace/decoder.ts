import type { Peer, Roster, ThreadId } from '../child/roster';
import { type Phase, type PhaseEntry, unpack } from '../loop/phase';
import { VIAS, type Via } from '../loop/via';
import { FRAME_KINDS, type Frame, FrameReader, STREAMS, type Stream } from './frames';
import { type Label, LineJoiner, type TraceLine } from './lines';
import { QueuedLabels } from './queued';

export interface TraceEntry extends PhaseEntry, ThreadId {
  /** How long the loop slept since its entry before, which was then the entry to poll. */
  sleptNs: number;
}

/** A line has `text`, and an entry has not. */
export type TraceEvent = TraceLine | TraceEntry;

interface Speaker {
  /** What the thread's times lack of the trace's. */
  offsetNs: number;
  /** All its loop's sleep, at its last entry. */
  sleptNs: number;
  /** For a worker, by the index of each stream. */
  queued: QueuedLabels[];
}

/** Turns what a traced program writes into lines and phase entries. */
export class TraceDecoder {
  /** Whether every thread's probe has been exact all along. */
  exact: boolean = true;
  readonly #roster: Roster;
  readonly #readers: Record<Stream | 'channel', FrameReader>;
  readonly #joiners = STREAMS.map(
    (stream) => new LineJoiner(stream, (line) => this.#events.push(line)),
  );
  readonly #speakers = new WeakMap<Peer, Speaker>();
  #events: TraceEvent[] = [];
  #latest = { iteration: 0, timeNs: 0 };

  constructor(mark: string, roster: Roster) {
    this.#roster = roster;
    const reader = (stream: Stream): FrameReader =>
      new FrameReader(mark, (frame, payload) =>
        frame ? this.#receive(frame, payload) : this.#receiveUnlabelled(stream, payload),
      );
    this.#readers = {
      stdout: reader('stdout'),
      stderr: reader('stderr'),
      channel: reader('stdout'),
    };
  }

  /** On the run's clock: the origin of the first Node's `performance.now()`. */
  get originNs(): number {
    const [first] = this.#roster.threads;
    return first ? this.#roster.originOf(this.#roster.find(first) as Peer) : 0;
  }

  get unfinished(): TraceLine | undefined {
    return this.#joiners.map((joiner) => joiner.unfinished).find((line) => line);
  }

  read(source: Stream | 'channel', chunk: Buffer): void {
    this.#readers[source].push(chunk);
  }

  end(): void {
    for (const part of [...Object.values(this.#readers), ...this.#joiners]) part.end();
  }

  /** The events since the last call. */
  take(): TraceEvent[] {
    const events = this.#events;
    this.#events = [];
    return events;
  }

  #receiveUnlabelled(stream: Stream, bytes: Buffer): void {
    const label: Label = {
      phase: 'unknown',
      via: 'unknown',
      ...this.#latest,
      pid: null,
      threadId: null,
    };
    this.#joiners[STREAMS.indexOf(stream)]?.push(bytes, label);
  }

  #speakerOf(id: ThreadId): Speaker | undefined {
    const peer = this.#roster.find(id);
    if (peer && !this.#speakers.has(peer)) {
      const queued = STREAMS.map(() => new QueuedLabels());
      this.#speakers.set(peer, { offsetNs: peer.offsetNs - this.originNs, sleptNs: 0, queued });
    }
    return peer && this.#speakers.get(peer);
  }

  #receive(frame: Frame, payload: Buffer): void {
    const { pid, threadId } = frame;
    const kind = FRAME_KINDS[frame.kind];
    const speaker = this.#speakerOf(frame);
    this.exact &&= frame.exact === 1;
    if (!speaker) this.#receiveUnlabelled(STREAMS[frame.stream] as Stream, payload);
    if (!speaker || kind === 'start') return;
    const { phase, iteration } = unpack(frame.position);
    const timeNs = frame.timeNs + speaker.offsetNs;
    this.#latest = { iteration, timeNs };
    if (kind === 'entry') {
      const sleptNs = frame.sleptNs - speaker.sleptNs;
      this.#events.push({ phase: phase as Phase, iteration, timeNs, sleptNs, pid, threadId });
      speaker.sleptNs = frame.sleptNs;
      return;
    }
    const via = VIAS[frame.via] as Via;
    const label = this.#labelOfWorker(frame) ?? { phase, iteration, via, timeNs, pid, threadId };
    if (kind === 'queued') speaker.queued[frame.stream]?.add(frame.offset, label);
    else this.#joiners[frame.stream]?.push(payload, label);
  }

  /** For text that the sender is passing on, the label that the worker gave it. */
  #labelOfWorker({ pid, fromThreadId, fromStream, fromOffset }: Frame): Label | undefined {
    if (fromThreadId === 0) return undefined;
    return this.#speakerOf({ pid, threadId: fromThreadId })?.queued[fromStream]?.at(fromOffset);
  }
}
