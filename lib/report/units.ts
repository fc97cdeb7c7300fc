import { withCommas } from '../common/count';
import type { Share } from '../common/share';

/** A duration to three figures, in the unit that suits it. */
export function duration(ns: number): string {
  if (ns < 0) return `-${duration(-ns)}`;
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

export function percent(value: number): string {
  const figure = 100 * value;
  // A share that is not quite 0 or 1 must not be rounded to look like it.
  const nearest = Math.min(figure, 100 - figure);
  const decimals = nearest === 0 ? 0 : Math.max(0, Math.ceil(-Math.log10(nearest / 10)));
  return `${figure.toFixed(Math.min(decimals, 5))}%`;
}

export function interval({ low, high }: Share): string {
  return `${percent(low)} to ${percent(high)}`;
}

export function counted(count: number, noun: string): string {
  return `${withCommas(count)} ${noun}${count === 1 ? '' : 's'}`;
}
