import type { Label } from './lines';

/** More can wait only if the parent is not printing them at all. */
const MAX_WAITING = 200_000;

/** The labels of what a worker has written to one stream, until its parent passes that text on. */
export class QueuedLabels {
  #labels: { offset: number; label: Label }[] = [];
  #next = 0;

  /** Offsets only rise. */
  add(offset: number, label: Label): void {
    if (this.#labels.length - this.#next < MAX_WAITING) this.#labels.push({ offset, label });
  }

  /** The label of the write that began at `offset`, if that is known. Earlier ones are forgotten. */
  at(offset: number): Label | undefined {
    // An empty write has the same offset as the one after it.
    while ((this.#labels[this.#next + 1]?.offset ?? Infinity) <= offset) this.#next++;
    if (2 * this.#next > this.#labels.length) {
      this.#labels = this.#labels.slice(this.#next);
      this.#next = 0;
    }
    const found = this.#labels[this.#next];
    return found?.offset === offset ? found.label : undefined;
  }
}
