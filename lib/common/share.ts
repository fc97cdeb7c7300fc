/** A proportion with its 95% interval. */
export interface Share {
  value: number;
  low: number;
  high: number;
}

const Z = 1.959964;

/** Wilson's interval, which stays honest near 0 and 1, where races live. */
export function share(count: number, trials: number): Share {
  if (trials === 0) return { value: 0, low: 0, high: 1 };
  const centre = (count + Z ** 2 / 2) / (trials + Z ** 2);
  const half =
    (Z * Math.sqrt((count * (trials - count)) / trials + Z ** 2 / 4)) / (trials + Z ** 2);
  return {
    value: count / trials,
    low: count === 0 ? 0 : centre - half,
    high: count === trials ? 1 : centre + half,
  };
}
