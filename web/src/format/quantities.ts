/** Numbers as the command line prints them. The tests of both read `tests/support/numbers.json`. */

import type { Unit } from "../api/types";

export type Nanoseconds = number;
export type Bytes = number;
/** A figure in the unit that its view states. */
export type Weight = number;

/** A unit, and the figure at which the next unit takes over. */
type Scale = [size: number, symbol: string, limit: number];

// Seconds last until ten minutes, because 90 s reads better than 1.5 min.
const DURATIONS: Scale[] = [
  [1, "ns", 1000],
  [1e3, "µs", 1000],
  [1e6, "ms", 1000],
  [1e9, "s", 600],
  [60e9, "min", 120],
  [3600e9, "h", Number.POSITIVE_INFINITY],
];
const SIZES: Scale[] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"].map((symbol, power) => [
  1024 ** power,
  symbol,
  1024,
]);

/** Rounds first, because JavaScript and Rust print an exact tie differently. */
function fixed(value: number, decimals: number): string {
  return (Math.round(value * 10 ** decimals) / 10 ** decimals).toFixed(decimals);
}

/** Three significant digits, or none after the point for a whole figure. */
function scaled(amount: number, scales: Scale[]): string {
  if (amount === 0) return "0";
  for (const [size, symbol, limit] of scales) {
    const value = amount / size;
    const isWhole = size === 1 || Number.isInteger(value);
    const figure = fixed(value, isWhole || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
    if (Number(figure) < limit) return `${figure} ${symbol}`;
  }
  return "–";
}

export function formatDuration(duration: Nanoseconds): string {
  return scaled(duration, DURATIONS);
}

export function formatBytes(bytes: Bytes): string {
  return scaled(bytes, SIZES);
}

export function formatCount(count: number): string {
  return Math.round(count).toLocaleString("en-US");
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** True for a unit that counts things, such as samples. Its name is then their plural. */
export function isCount(unit: string): boolean {
  return unit !== "ns" && unit !== "bytes";
}

/** A count has no noun here: this is for cells under a heading that names it. */
export function formatFigure(weight: Weight, unit: Unit): string {
  if (isCount(unit)) return formatCount(weight);
  return unit === "ns" ? formatDuration(weight) : formatBytes(weight);
}

export function formatWeight(weight: Weight, unit: Unit): string {
  return isCount(unit) ? plural(weight, unit.replace(/s$/, "")) : formatFigure(weight, unit);
}

/** Never rounds a small share to 0%, nor a large one to 100%. */
export function formatShare(part: number, whole = 1): string {
  const percent = whole === 0 ? 0 : (part / whole) * 100;
  if (percent > 0 && percent < 0.01) return "<0.01%";
  if (percent >= 99.95 && percent < 100) return ">99.9%";
  return `${fixed(percent, percent > 0 && percent < 0.995 ? 2 : 1)}%`;
}

/** For round figures, such as an axis or a sampling period: `1.50 s` becomes `1.5 s`. */
export function withoutZeros(figure: string): string {
  return figure.replace(/\.0+(?!\d)|(?<=\.\d)0(?!\d)/, "");
}
