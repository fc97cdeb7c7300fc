/** A duration to three figures, in the unit that suits it. */
export function duration(ns: number): string {
  const [value, unit] =
    ns >= 999.5e6
      ? [ns / 1e9, 's']
      : ns >= 999.5e3
        ? [ns / 1e6, 'ms']
        : ns >= 999.5
          ? [ns / 1e3, 'µs']
          : [ns, 'ns'];
  const decimals = unit === 'ns' || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${unit}`;
}
