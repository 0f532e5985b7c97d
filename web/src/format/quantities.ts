import type { Unit } from "../api/types";

export type Nanoseconds = number;
export type Bytes = number;
/** A figure in the unit that its view states. */
export type Weight = number;

type Scale = [size: number, symbol: string];

const DURATIONS: Scale[] = [
  [1, "ns"],
  [1e3, "µs"],
  [1e6, "ms"],
  [1e9, "s"],
  [60e9, "min"],
  [3600e9, "h"],
];
const SIZES: Scale[] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((symbol, power) => [
  1024 ** power,
  symbol,
]);

function threeDigits(value: number): string {
  return value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

function scaled(value: number, scales: Scale[]): string {
  if (value === 0) return "0";
  const [size, symbol] = scales.findLast(([least]) => value >= least * 0.9995) ?? scales[0] ?? [1, ""];
  return `${size === 1 ? Math.round(value) : threeDigits(value / size)} ${symbol}`;
}

export function formatDuration(duration: Nanoseconds): string {
  // Seconds compare more easily than fractions of a minute, for as long as they fit.
  return scaled(duration, duration < 999.5e9 ? DURATIONS.slice(0, 4) : DURATIONS);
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

/** Without a word for samples: for cells under a heading that names the unit. */
export function formatFigure(weight: Weight, unit: Unit): string {
  return { ns: formatDuration, bytes: formatBytes, samples: formatCount }[unit](weight);
}

export function formatWeight(weight: Weight, unit: Unit): string {
  return unit === "samples" ? plural(weight, "sample") : formatFigure(weight, unit);
}

/** Never rounds something to nothing, nor a part to the whole. */
export function formatShare(part: number, whole = 1): string {
  if (part === 0 || whole === 0) return "0%";
  if (part === whole) return "100%";
  const percent = (100 * part) / whole;
  if (percent < 0.01) return "<0.01%";
  if (percent >= 99.95 && percent < 100) return ">99.9%";
  return `${percent.toFixed(percent < 1 ? 2 : 1)}%`;
}

/** For round figures, such as an axis or a sampling period: `10.0 ms` becomes `10 ms`. */
export function withoutZeros(figure: string): string {
  return figure.replace(/\.0+(?!\d)|(?<=\.\d)0(?!\d)/, "");
}
