/** The Wilson interval at 95% for a share of samples. Its tests and the server's read `tests/support/numbers.json`. */

import { formatShare } from "./quantities";

const Z = 1.96;

export interface Interval {
  low: number;
  high: number;
}

export function intervalOf(share: number, samples: number): Interval {
  const spread = Z ** 2 / Math.max(samples, Number.EPSILON);
  const centre = (share + spread / 2) / (1 + spread);
  const reach = Math.sqrt(spread * share * (1 - share) + spread ** 2 / 4) / (1 + spread);
  return {
    low: Math.max(0, Math.min(share, centre - reach)),
    high: Math.min(1, Math.max(share, centre + reach)),
  };
}

/** The distance to the farther end, in percentage points, rounded up. */
export function formatMargin(share: number, { low, high }: Interval): string {
  const points = Math.ceil(1000 * Math.max(share - low, high - share)) / 10;
  return `±${points.toFixed(1)}`;
}

export function describeInterval({ low, high }: Interval): string {
  return `From ${formatShare(low)} to ${formatShare(high)}, at 95% confidence`;
}
