import type { Peer, Roster } from '../child/roster';
import type { ThreadId } from '../common/thread';
import { VIAS, type Via } from '../inside/via';
import { type Phase, unpack } from '../loop/phase';
import { IDS_PER_THREAD, type TraceCallback, type TraceEvent } from './events';
import { FRAME_KINDS, type Frame, FrameReader, STREAMS, type Stream } from './frames';
import { type Label, LineJoiner, type TraceLine } from './lines';
import { type NoteListener, Speaker } from './speaker';

/** More events than this are not kept back for the length of a callback. */
const MAX_HELD = 10_000;

const isRunning = (event: TraceEvent): event is TraceCallback => 'api' in event && !event.finished;

/** Turns what a traced program writes into lines, callbacks and phase entries. */
export class TraceDecoder {
  /** Whether every thread's probe has been exact all along. */
  exact: boolean = true;
  readonly #roster: Roster;
  readonly #readers: Record<Stream | 'channel', FrameReader>;
  readonly #joiners = STREAMS.map(
    (stream) => new LineJoiner(stream, (line) => this.#events.push(line)),
  );
  readonly #speakers = new WeakMap<Peer, Speaker>();
  readonly #noteListener: NoteListener;
  /** How many threads have been heard that are not known to be launchers. */
  #programThreads = 0;
  #events: TraceEvent[] = [];
  /** The callbacks that were given out before they had finished. */
  #unfinished: TraceCallback[] = [];
  #latest = { iteration: 0, timeNs: 0 };

  constructor(mark: string, roster: Roster, onWait: NoteListener['onWait']) {
    this.#roster = roster;
    const onCallback = (callback: TraceCallback): void => {
      this.#events.push(callback);
      if (callback.timeNs < this.#latest.timeNs) return; // it was folded away when it began
      this.#latest = { iteration: callback.iteration, timeNs: callback.timeNs };
    };
    this.#noteListener = { onCallback, onWait };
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

  /** The present, on the trace's clock. */
  get nowNs(): number {
    return this.#roster.nowNs() - this.originNs;
  }

  /** A line that has begun and not ended, if any. */
  get unfinished(): TraceLine | undefined {
    return this.#joiners.map((joiner) => joiner.unfinished).find((line) => line);
  }

  /** Whether `take` has kept events back. */
  get isHolding(): boolean {
    return this.#events.length > 0;
  }

  read(source: Stream | 'channel', chunk: Buffer): void {
    this.#readers[source].push(chunk);
  }

  end(): void {
    for (const part of [...Object.values(this.#readers), ...this.#joiners]) part.end();
  }

  /**
   * The events since the last call. A callback that is still running is kept back with all that
   * follows it, so that its length can be shown, unless `untilNs` says how far it has got.
   */
  take(untilNs?: number): TraceEvent[] {
    const holds = untilNs === undefined && this.#events.length < MAX_HELD;
    const first = holds ? this.#events.findIndex(isRunning) : -1;
    const events = this.#events.splice(0, first < 0 ? Infinity : first);
    if (holds) return events;
    this.#unfinished = [...this.#unfinished, ...events].filter(isRunning);
    for (const callback of this.#unfinished) {
      callback.durationNs = Math.max(0, (untilNs ?? this.#latest.timeNs) - callback.timeNs);
    }
    return events;
  }

  #receiveUnlabelled(stream: Stream, bytes: Buffer): void {
    this.#joiners[STREAMS.indexOf(stream)]?.push(bytes, {
      ...{ phase: 'unknown', via: 'unknown', ...this.#latest },
      ...{ pid: null, threadId: null, callback: null, site: null, nested: false },
    });
  }

  #speakerOf(id: ThreadId): Speaker | undefined {
    const peer = this.#roster.find(id);
    if (peer && !this.#speakers.has(peer)) {
      const firstId = peer.hello.launcher ? 0 : IDS_PER_THREAD * this.#programThreads++;
      this.#speakers.set(peer, new Speaker(id, peer.offsetNs - this.originNs, firstId));
    }
    return peer && this.#speakers.get(peer);
  }

  #receive(frame: Frame, payload: Buffer): void {
    const { pid, threadId } = frame;
    const kind = FRAME_KINDS[frame.kind];
    const speaker = this.#speakerOf(frame);
    this.exact &&= frame.exact === 1;
    if (kind === 'notes') speaker?.readNotes(payload, frame.more === 1, this.#noteListener);
    else if (!speaker) this.#receiveUnlabelled(STREAMS[frame.stream] as Stream, payload);
    if (!speaker || kind === 'start' || kind === 'notes') return;

    const { phase, iteration } = unpack(frame.position);
    const timeNs = frame.timeNs + speaker.offsetNs;
    this.#latest = { iteration: this.#roster.find(frame)?.hello.launcher ? 0 : iteration, timeNs };
    if (kind === 'entry') {
      const sleptNs = frame.sleptNs - speaker.sleptNs;
      this.#events.push({ phase: phase as Phase, iteration, timeNs, sleptNs, pid, threadId });
      speaker.sleptNs = frame.sleptNs;
      return;
    }
    const label = this.#labelOfWorker(frame) ?? {
      phase,
      iteration,
      via: VIAS[frame.via] as Via,
      timeNs,
      pid,
      threadId,
      callback: speaker.idOf(frame.callback),
      site: speaker.siteOf(frame.origin),
      nested: frame.nested === 1,
    };
    if (kind === 'queued') speaker.queued[frame.stream]?.add(frame.offset, label);
    else this.#joiners[frame.stream]?.push(payload, label);
  }

  /** For text that the sender is passing on, the label that the worker gave it. */
  #labelOfWorker({ pid, fromThreadId, fromStream, fromOffset }: Frame): Label | undefined {
    if (fromThreadId === 0) return undefined;
    return this.#speakerOf({ pid, threadId: fromThreadId })?.queued[fromStream]?.at(fromOffset);
  }
}
