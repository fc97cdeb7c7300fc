const { stringify } = JSON;

/** JSON for agents, whose program may put a `toJSON` on the prototype of every array or object. */
export function toJson(value: object): string {
  return stringify(value, function (this: Record<string, unknown>, key: string): unknown {
    return this[key];
  });
}
