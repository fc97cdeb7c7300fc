import { newSlot } from './slot';

const FIRST_SWEEP = 1024;

/** Objects that are still of interest. It keeps none alive, and its size follows their number. */
export class WeakList {
  readonly #isWanted: (item: object) => boolean;
  /** A timer that is refreshed after it has fired is added again, and must be listed once. */
  readonly #listed = newSlot<boolean>();
  #references: WeakRef<object>[] = [];
  #sweepAt = FIRST_SWEEP;

  constructor(isWanted: (item: object) => boolean) {
    this.#isWanted = isWanted;
  }

  add(item: object): void {
    if (this.#listed.get(item)) return;
    if (this.#references.length >= this.#sweepAt) this.#sweep();
    this.#listed.set(item, true);
    this.#references.push(new WeakRef(item));
  }

  /** In the order of their adding. */
  items(): object[] {
    this.#sweep();
    return this.#references.flatMap((reference) => reference.deref() ?? []);
  }

  #sweep(): void {
    this.#references = this.#references.filter((reference) => {
      const item = reference.deref();
      if (item === undefined || this.#isWanted(item)) return item !== undefined;
      this.#listed.set(item, false);
      return false;
    });
    this.#sweepAt = FIRST_SWEEP + 3 * this.#references.length;
  }
}
