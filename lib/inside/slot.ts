/** A constructor that returns an object makes that object the `this` of its subclasses. */
class Returning {
  constructor(target: object) {
    // biome-ignore lint/correctness/noConstructorReturn: see above
    return target;
  }
}

export interface Slot<Value> {
  get(target: object): Value | undefined;
  set(target: object, value: Value): void;
}

/**
 * Keeps a value for any object, as a `WeakMap` does, in a private field that it adds to the object.
 * The program cannot see that, and unlike a large `WeakMap` it costs the collector nothing extra.
 */
export function newSlot<Value>(): Slot<Value> {
  class Marked extends Returning {
    #value: Value | undefined;

    static get(target: object): Value | undefined {
      return #value in target ? target.#value : undefined;
    }

    static set(target: object, value: Value): void {
      (#value in target ? target : new Marked(target)).#value = value;
    }
  }
  return Marked;
}
