import { tmpdir } from 'node:os';
import type { TraceCallback, TraceEvent } from '../trace/events';
import type { TraceResult } from '../trace/trace';
import type { Output } from './output-file';
import { Spool } from './spool';

/** Only a run that another addon nests has more callbacks behind one that is unfinished. */
const MAX_HELD = 100_000;

const members = (items: object[]): string => JSON.stringify(items).slice(1, -1);

/** Writes a trace's lines and callbacks as they come, so that any number fit in bounded memory. */
export class TraceJson {
  readonly #file: Output;
  #hasLines = false;
  /** The callbacks' part of the file, which follows the lines'. */
  #callbacks: Spool | undefined;
  /** Those that are not yet written, from the first whose length is not yet known. */
  #held: TraceCallback[] = [];

  constructor(file: Output) {
    this.#file = file;
  }

  add(events: TraceEvent[]): Promise<unknown> | undefined {
    for (const event of events) if ('api' in event) this.#held.push(event);
    const first =
      this.#held.length > MAX_HELD ? -1 : this.#held.findIndex(({ finished }) => !finished);
    this.#spool(this.#held.splice(0, first < 0 ? Infinity : first));
    const lines = events.filter((event) => 'text' in event);
    if (lines.length === 0) return undefined;
    const opening = this.#hasLines ? ',\n' : '{"lines":[\n';
    this.#hasLines = true;
    return this.#file.write(opening + members(lines));
  }

  /** Writes the callbacks, and returns the text that ends the file. */
  async finish(result: TraceResult): Promise<string> {
    this.#spool(this.#held);
    const dropped = { ...result.dropped, lines: 0, callbacks: 0 };
    const others = members([{ ...result, lines: undefined, callbacks: undefined, dropped }]).slice(
      1,
      -1,
    );
    await this.#file.write(
      `${this.#hasLines ? '' : '{"lines":[\n'}],\n${others},\n"callbacks":[\n`,
    );
    for (const block of this.#callbacks?.blocks() ?? []) await this.#file.write(block);
    return ']}\n';
  }

  #spool(callbacks: TraceCallback[]): void {
    if (callbacks.length === 0) return;
    const separator = this.#callbacks ? ',\n' : '';
    this.#callbacks ??= new Spool(tmpdir());
    this.#callbacks.write(separator + members(callbacks));
  }
}
