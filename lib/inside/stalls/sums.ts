/** Amounts by key. */
export class Sums<Key> extends Map<Key, number> {
  add(key: Key, amount: number): void {
    this.set(key, (this.get(key) ?? 0) + amount);
  }

  total(): number {
    return [...this.values()].reduce((sum, amount) => sum + amount, 0);
  }

  /** Largest first. */
  ranked(): [Key, number][] {
    return [...this].sort((a, b) => b[1] - a[1]);
  }
}
