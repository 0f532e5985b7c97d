import type { Diff, Difference } from "../../api/types";
import { formatFigure, formatShare } from "../../format/quantities";

/** The values are also the names of colours. */
export type Trend = "more" | "less" | "marker";

export function trendOf({ change, significant }: Difference): Trend {
  if (!significant) return "marker";
  return change > 0 ? "more" : "less";
}

export function formatValue(value: number, { normalise, after }: Diff): string {
  if (value === 0) return "–";
  return normalise === "share" ? formatShare(value) : `${formatFigure(value, after.unit)}/s`;
}

/** Shares differ by percentage points. */
export function formatDistance(distance: number, diff: Diff): string {
  return diff.normalise === "share"
    ? (100 * distance).toFixed(1)
    : `${formatFigure(distance, diff.after.unit)}/s`;
}

export function formatChange({ change }: Difference, diff: Diff): string {
  return `${change < 0 ? "−" : "+"}${formatDistance(Math.abs(change), diff)}`;
}

/** Such as "25% more". Null within noise, and for what had no weight before. */
export function formatTrend(difference: Difference): string | null {
  const { before, change, significant } = difference;
  if (!significant || before === 0) return null;
  return `${Math.round((100 * Math.abs(change)) / before)}% ${trendOf(difference)}`;
}

export function presenceOf({ before, after }: Difference): "new" | "gone" | null {
  if (before === 0) return "new";
  return after === 0 ? "gone" : null;
}
