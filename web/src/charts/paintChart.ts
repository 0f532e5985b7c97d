import type { Pixels, Size } from "../components/useCanvas";
import { isCount, withoutZeros } from "../format/quantities";
import type { Instant, TimeSpan } from "../format/time";
import type { Palette } from "../theme/theme";
import { type ChartUnit, ceilingOf, formatValue, type Point, piledUp, type Series } from "./series";
import { timeTicks } from "./ticks";

export const AXIS_HEIGHT: Pixels = 16;
export const AXIS_WIDTH: Pixels = 56;
const HEADROOM: Pixels = 6;
const TICK_SPACING: Pixels = 90;
/** Few readings get a dot each, to tell them from the line that joins them. */
const MOST_MARKED_READINGS = 40;

export interface Chart {
  span: TimeSpan;
  series: Series[];
  unit: ChartUnit;
}

export function xAt(time: Instant, span: TimeSpan, width: Pixels): Pixels {
  return AXIS_WIDTH + ((time - span.from) / (span.to - span.from || 1)) * (width - AXIS_WIDTH);
}

export function timeAt(x: Pixels, span: TimeSpan, width: Pixels): Instant {
  const share = Math.min(1, Math.max(0, (x - AXIS_WIDTH) / (width - AXIS_WIDTH)));
  return span.from + share * (span.to - span.from);
}

interface Plot {
  x: (time: Instant) => Pixels;
  y: (value: number) => Pixels;
}

/** Readings far apart or across a restart are not joined, since a line would claim to know the time between. */
function unbrokenRuns({ points, bucket, shape }: Series, restarts: Instant[]): Point[][] {
  const gaps = points.slice(1).map((point, index) => point.time - (points[index]?.time ?? 0));
  const steps = gaps.filter((gap) => gap > 0).sort((one, other) => one - other);
  const longest = Math.max(20 * (steps[steps.length >> 1] ?? 0), 80 * bucket);
  const runs: Point[][] = [];
  points.forEach((point, index) => {
    const gap = gaps[index - 1] ?? Number.POSITIVE_INFINITY;
    const hasRestarted = restarts.some((time) => point.time - gap <= time && time < point.time - bucket / 2);
    if (gap > longest || (hasRestarted && shape !== "limit")) runs.push([]);
    runs.at(-1)?.push(point);
  });
  return runs;
}

function paintDots(context: CanvasRenderingContext2D, points: Point[], { x, y }: Plot): void {
  for (const { time, value } of points) {
    context.beginPath();
    context.arc(x(time), y(value), 2, 0, 2 * Math.PI);
    context.fill();
  }
}

function paintBars(
  context: CanvasRenderingContext2D,
  { points, bucket, shape }: Series,
  { x, y }: Plot,
): void {
  const width = Math.max(points.length < 100 ? 3 : 1.5, x(bucket) - x(0) - 1);
  context.globalAlpha = bucket > 0 && shape === "bars" ? 0.7 : 1;
  for (const { time, value } of points) {
    if (value > 0) context.fillRect(x(time) - width / 2, y(0), width, Math.min(-1, y(value) - y(0)));
  }
  context.globalAlpha = 1;
}

function paintRun(context: CanvasRenderingContext2D, run: Point[], filled: boolean, plot: Plot): void {
  const { x, y } = plot;
  if (run.length === 1 || (filled && run.length <= MOST_MARKED_READINGS)) paintDots(context, run, plot);
  context.beginPath();
  for (const { time, value } of run) context.lineTo(x(time), y(value));
  context.stroke();
  if (!filled) return;
  context.lineTo(x(run.at(-1)?.time ?? 0), y(0));
  context.lineTo(x(run[0]?.time ?? 0), y(0));
  context.globalAlpha = 0.16;
  context.fill();
  context.globalAlpha = 1;
}

export function paintChart(
  context: CanvasRenderingContext2D,
  chart: Chart & { restarts: Instant[] },
  size: Size,
  palette: Palette,
): void {
  const floor = size.height - AXIS_HEIGHT;
  const piled = piledUp(chart.series);
  const ceiling = ceilingOf(piled, chart.unit);
  const plot: Plot = {
    x: (time) => xAt(time, chart.span, size.width),
    y: (value) => floor - (value / (ceiling || 1)) * (floor - HEADROOM),
  };

  context.font = `10.5px ${palette.fontFamily}`;
  context.textBaseline = "middle";
  context.textAlign = "center";
  for (const { time, label } of timeTicks(chart.span, Math.max(1, size.width / TICK_SPACING))) {
    const x = Math.round(plot.x(time));
    context.fillStyle = palette.grid;
    context.fillRect(x, HEADROOM, 1, floor - HEADROOM + 3);
    context.fillStyle = palette.muted;
    const half = context.measureText(label).width / 2;
    if (x - half > AXIS_WIDTH && x + half < size.width) context.fillText(label, x, floor + 10);
  }
  context.textAlign = "right";
  for (const value of new Set(floor > 70 ? [0, ceiling / 2, ceiling] : [0, ceiling])) {
    context.fillStyle = value === 0 ? palette.line : palette.grid;
    context.fillRect(AXIS_WIDTH, Math.round(plot.y(value)), size.width, 1);
    context.fillStyle = palette.muted;
    if (chart.unit !== "share" && isCount(chart.unit) && !Number.isInteger(value)) continue;
    context.fillText(withoutZeros(formatValue(value, chart.unit)), AXIS_WIDTH - 6, plot.y(value));
  }

  context.lineWidth = 1.5;
  context.lineJoin = "round";
  // The tallest of a pile is painted first, and each lower one over it.
  for (const series of piled[0]?.shape === "stacked" ? piled.toReversed() : piled) {
    context.fillStyle = palette[series.colour];
    context.strokeStyle = palette[series.colour];
    context.setLineDash(series.shape === "limit" ? [5, 4] : []);
    if (series.shape === "bars" || series.shape === "stacked") paintBars(context, series, plot);
    else if (series.shape === "dots") paintDots(context, series.points, plot);
    else
      for (const run of unbrokenRuns(series, chart.restarts))
        paintRun(context, run, series.shape === "area", plot);
  }
}
