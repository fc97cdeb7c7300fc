/** Keeps the longest of any number of things, in bounded memory. */
export class Longest<Item extends { durationNs: number }> {
  /** How many were added in all. */
  count: number = 0;
  readonly #limit: number;
  #items: Item[] = [];

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(item: Item): void {
    this.count++;
    if (this.#items.push(item) >= 2 * this.#limit) this.#items = this.items();
  }

  /** Longest first. */
  items(): Item[] {
    return this.#items.sort((a, b) => b.durationNs - a.durationNs).slice(0, this.#limit);
  }
}
