/** `Symbol.dispose`, which Node has from 18.18 and 20.4. */
export const dispose: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for('nodejs.dispose');

export interface Cancellable extends Disposable {
  /** Does nothing once the callback has run. */
  cancel(): void;
}
