import { html } from './dom';

/** As `.rows li` in the style sheet. */
const ROW_HEIGHT = 22;
/** How many rows are kept beyond each edge, for quick scrolling and for the Tab key. */
const SPARE = 15;

/** A scrolling list of any length. Only the rows near the view are in the document. */
export class Rows<Item> {
  readonly element: HTMLElement;
  readonly #list = html('ol');
  readonly #make: (item: Item, index: number) => HTMLElement;
  readonly #rows = new Map<number, HTMLElement>();
  #items: readonly Item[] = [];
  #classOf: (item: Item, index: number) => string = () => '';

  constructor(name: string, label: string, make: (item: Item, index: number) => HTMLElement) {
    this.#make = make;
    const attributes = { class: `rows ${name}`, tabindex: 0, role: 'group', 'aria-label': label };
    this.element = html('div', attributes, this.#list);
    this.element.addEventListener('scroll', () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** Replaces the items. `ifEmpty` is shown if there are none. */
  fill(items: readonly Item[], ifEmpty: string): void {
    this.#items = items;
    this.#rows.clear();
    this.#list.replaceChildren();
    this.#list.style.height = `${items.length * ROW_HEIGHT}px`;
    const empty = html('p', { class: 'muted' }, ifEmpty);
    this.element.replaceChildren(items.length > 0 ? this.#list : empty);
    this.#draw();
  }

  /** Sets how each row's class is found. */
  classify(classOf: (item: Item, index: number) => string): void {
    this.#classOf = classOf;
    this.#draw();
  }

  /** Scrolls to a row, unless it and its neighbours are in sight. */
  reveal(index: number): void {
    const { scrollTop, clientHeight } = this.element;
    const top = index * ROW_HEIGHT;
    if (top - ROW_HEIGHT >= scrollTop && top + 2 * ROW_HEIGHT <= scrollTop + clientHeight) return;
    this.element.scrollTop = top - (clientHeight - ROW_HEIGHT) / 2;
    this.#draw();
  }

  #draw(): void {
    const { scrollTop, clientHeight } = this.element;
    const from = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE);
    const to = Math.min(this.#items.length, (scrollTop + clientHeight) / ROW_HEIGHT + SPARE);
    for (const [index, row] of this.#rows) {
      if (index >= from && index < to) continue;
      row.remove();
      this.#rows.delete(index);
    }
    // Rows that stay are left where they are, and so keep the focus.
    let previous: HTMLElement | undefined;
    for (let index = from; index < to; index++) {
      const item = this.#items[index] as Item;
      let row = this.#rows.get(index);
      if (!row) {
        row = this.#make(item, index);
        row.style.top = `${index * ROW_HEIGHT}px`;
        this.#rows.set(index, row);
        if (previous) previous.after(row);
        else this.#list.prepend(row);
      }
      row.className = this.#classOf(item, index);
      previous = row;
    }
  }
}
