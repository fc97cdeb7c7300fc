import { StringDecoder } from 'node:string_decoder';
import type { Site } from '../inside/sites';
import type { Via } from '../inside/via';
import type { Position } from '../loop/phase';
import type { Stream } from './frames';

/** Where a line's first character was written. */
export interface Label extends Position {
  via: Via;
  /** From the first Node's `performance.now()` origin. For an `unknown` line, the last time known. */
  timeNs: number;
  /** Both are `null` for text that no agent saw being written. */
  pid: number | null;
  threadId: number | null;
  /** If callbacks are traced, the id of the one that wrote it, and the user's line that did. */
  callback: number | null;
  site: Site | null;
  /** Whether it was written in a `uv_run` that another addon had nested. */
  nested: boolean;
}

export interface TraceLine extends Label {
  text: string;
  stream: Stream;
}

/** A longer line is split, so that output with no line breaks cannot use up memory. */
const MAX_LINE = 1 << 24;

/** A line that has begun and not ended. */
interface Open {
  label: Label;
  text: string;
  decoder: StringDecoder;
}

/** Joins one stream's writes into lines. Each thread has a line of its own, so none are mixed. */
export class LineJoiner {
  readonly #stream: Stream;
  readonly #emit: (line: TraceLine) => void;
  /** In the order of their last writes. */
  readonly #open: Open[] = [];

  constructor(stream: Stream, emit: (line: TraceLine) => void) {
    this.#stream = stream;
    this.#emit = emit;
  }

  /** The latest line that has begun and not ended, if any. */
  get unfinished(): TraceLine | undefined {
    const open = this.#open.at(-1);
    return open && this.#line(open.text, open.label);
  }

  push(bytes: Buffer, label: Label): void {
    if (bytes.length === 0) return;
    const open = this.#take(label);
    const whole = bytes[bytes.length - 1] === 0x0a;
    const decoder = open?.decoder ?? (whole ? undefined : new StringDecoder('utf8'));
    const text = decoder ? decoder.write(bytes) : bytes.toString();
    let [before, begun, from] = [open?.text ?? '', open?.label ?? label, 0];
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', from)) {
      const line = before + text.slice(from, end);
      this.#emit(this.#line(line.endsWith('\r') ? line.slice(0, -1) : line, begun));
      [before, begun, from] = ['', label, end + 1];
    }
    if (whole || !decoder) return;
    before += text.slice(from);
    if (before.length >= MAX_LINE) {
      this.#emit(this.#line(before, begun));
      [before, begun] = ['', label];
    }
    this.#open.push({ label: begun, text: before, decoder });
  }

  end(): void {
    for (const { text, decoder, label } of this.#open.splice(0)) {
      const rest = text + decoder.end();
      if (rest !== '') this.#emit(this.#line(rest, label));
    }
  }

  /** The line that a write goes on with. Text of no known thread goes with the latest, as on a screen. */
  #take({ pid, threadId }: Label): Open | undefined {
    if (this.#open.length === 0) return undefined;
    const own = this.#open.findLastIndex(
      ({ label }) => label.pid === pid && label.threadId === threadId,
    );
    if (own >= 0) return this.#open.splice(own, 1)[0];
    return pid === null || this.#open.at(-1)?.label.pid === null ? this.#open.pop() : undefined;
  }

  #line(text: string, label: Label): TraceLine {
    const { phase, iteration, via, timeNs, pid, threadId, callback, site, nested } = label;
    const stream = this.#stream;
    return { text, phase, iteration, via, stream, timeNs, pid, threadId, callback, site, nested };
  }
}
