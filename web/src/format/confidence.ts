/** How far chance may have moved a share of samples, by Wilson's interval at 95%, as the server has it. */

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
  return { low: Math.max(0, centre - reach), high: Math.min(1, centre + reach) };
}

/** The distance to the farther end, in percentage points, rounded up. */
export function formatMargin(share: number, { low, high }: Interval): string {
  const points = Math.ceil(1000 * Math.max(share - low, high - share)) / 10;
  return `±${points < 10 ? points.toFixed(1) : Math.ceil(points)}`;
}

export function describeInterval({ low, high }: Interval): string {
  return `From ${formatShare(low)} to ${formatShare(high)}, at 95% confidence`;
}
