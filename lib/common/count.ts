/** Adds one to the count of `key`, and returns the result. */
export function countUp<Key>(counts: Map<Key, number>, key: Key): number {
  const count = (counts.get(key) ?? 0) + 1;
  counts.set(key, count);
  return count;
}

/** Such as "12,345". The first call of `toLocaleString` takes 10 ms, which is a tenth of a short run. */
export function withCommas(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}
