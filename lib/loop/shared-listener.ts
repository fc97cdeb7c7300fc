import { ROOT } from '../common/root';

/**
 * A function of the addon's, as a listener on `process`. All the copies of the library that share the
 * addon need only one between them, and Node would warn of more than ten.
 */
export class SharedListener {
  readonly #event: string;
  readonly #mark: symbol;
  readonly #listener: () => void;

  constructor(event: 'beforeExit' | 'exit', listener: () => void) {
    this.#event = event;
    this.#mark = Symbol.for(`uvscope.${listener.name} ${ROOT}`);
    this.#listener = Object.assign(listener, { [this.#mark]: true });
  }

  /** Puts it ahead of the program's own, unless it is there already. */
  add(): void {
    if (!this.#find())
      (process as NodeJS.EventEmitter).prependListener(this.#event, this.#listener);
  }

  remove(): void {
    const listener = this.#find();
    if (listener) process.off(this.#event, listener);
  }

  #find(): (() => void) | undefined {
    const listeners = (process as NodeJS.EventEmitter).listeners(this.#event) as (() => void)[];
    return listeners.find((listener) => this.#mark in listener);
  }
}
