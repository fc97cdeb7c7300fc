/** Makes a function that adds to a table, and first empties it if it has `limit` entries. */
export function rememberingUpTo(
  limit: number,
): <Key, Value>(table: Map<Key, Value>, key: Key, value: Value) => Value {
  return (table, key, value) => {
    if (table.size >= limit) table.clear();
    table.set(key, value);
    return value;
  };
}
