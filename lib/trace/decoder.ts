import { type Phase, type PhaseEntry, unpack } from '../loop/phase';
import { type Frame, FrameKind, FrameReader, VIAS, type Via } from './frames';
import { type Label, LineJoiner, type TraceLine } from './lines';

export interface TraceEntry extends PhaseEntry {
  /** How long the loop slept since the entry before, which was then the entry to poll. */
  sleptNs: number;
}

/** A line has `text`, and an entry has not. */
export type TraceEvent = TraceLine | TraceEntry;

/** Turns what a traced process writes into lines and phase entries. */
export class TraceDecoder {
  /** Known once the agent has started. */
  start: { originNs: number; exact: boolean } | undefined;
  #events: TraceEvent[] = [];
  readonly #frames: FrameReader;
  readonly #stdout = new LineJoiner('stdout', (line) => this.#events.push(line));
  readonly #stderr = new LineJoiner('stderr', (line) => this.#events.push(line));
  #iteration = 0;
  #timeNs = 0;
  #sleptNs = 0;

  constructor(mark: string) {
    this.#frames = new FrameReader(mark, (frame, payload) => this.#receive(frame, payload));
  }

  get unfinished(): TraceLine | undefined {
    return this.#stdout.unfinished ?? this.#stderr.unfinished;
  }

  readStdout(chunk: Buffer): void {
    this.#frames.push(chunk);
  }

  readStderr(chunk: Buffer): void {
    this.#stderr.push(chunk, this.#unlabelled());
  }

  end(): void {
    this.#frames.end();
    this.#stdout.end();
    this.#stderr.end();
  }

  /** The events since the last call. */
  take(): TraceEvent[] {
    const events = this.#events;
    this.#events = [];
    return events;
  }

  #unlabelled(): Label {
    return { phase: 'unknown', iteration: this.#iteration, via: 'unknown', timeNs: this.#timeNs };
  }

  #receive(frame: Frame | undefined, payload: Buffer): void {
    if (frame === undefined) {
      this.#stdout.push(payload, this.#unlabelled());
    } else if (frame.kind === FrameKind.start) {
      this.start = { originNs: frame.timeNs, exact: frame.flag === 1 };
    } else {
      const { kind, flag, position, timeNs, sleptNs } = frame;
      const { phase, iteration } = unpack(position);
      this.#iteration = iteration;
      this.#timeNs = timeNs;
      if (kind === FrameKind.entry) {
        this.#events.push({
          phase: phase as Phase,
          iteration,
          timeNs,
          sleptNs: sleptNs - this.#sleptNs,
        });
        this.#sleptNs = sleptNs;
      } else {
        const lines = kind === FrameKind.stdout ? this.#stdout : this.#stderr;
        lines.push(payload, { phase, iteration, via: VIAS[flag] as Via, timeNs });
      }
    }
  }
}
