import { StringDecoder } from 'node:string_decoder';
import type { Position } from '../loop/phase';
import type { Via } from './frames';

/** Where a line's first character was written. */
export interface Label extends Position {
  via: Via;
  /** From the script's `performance.now()` origin. For an `unknown` line, the last time known. */
  timeNs: number;
}

export interface TraceLine extends Label {
  text: string;
  stream: 'stdout' | 'stderr';
}

/** A longer line is split, so that output with no line breaks cannot use up memory. */
const MAX_LINE = 1 << 24;

/** Joins one stream's writes into lines. */
export class LineJoiner {
  readonly #stream: TraceLine['stream'];
  readonly #emit: (line: TraceLine) => void;
  readonly #decoder = new StringDecoder('utf8');
  #text = '';
  #label: Label | undefined;

  constructor(stream: TraceLine['stream'], emit: (line: TraceLine) => void) {
    this.#stream = stream;
    this.#emit = emit;
  }

  /** The line that has begun and not ended, if any. */
  get unfinished(): TraceLine | undefined {
    return this.#label && this.#line(this.#text, this.#label);
  }

  push(bytes: Buffer, label: Label): void {
    if (bytes.length === 0) return;
    const text = this.#decoder.write(bytes);
    let from = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', from)) {
      const line = this.#text + text.slice(from, end);
      this.#finish(line.endsWith('\r') ? line.slice(0, -1) : line, this.#label ?? label);
      from = end + 1;
    }
    if (bytes[bytes.length - 1] === 0x0a) return;
    this.#label ??= label;
    this.#text += text.slice(from);
    if (this.#text.length >= MAX_LINE) this.#finish(this.#text, this.#label);
  }

  end(): void {
    if (this.#label) this.#finish(this.#text + this.#decoder.end(), this.#label);
  }

  #finish(text: string, label: Label): void {
    this.#text = '';
    this.#label = undefined;
    this.#emit(this.#line(text, label));
  }

  #line(text: string, { phase, iteration, via, timeNs }: Label): TraceLine {
    return { text, phase, iteration, via, stream: this.#stream, timeNs };
  }
}
