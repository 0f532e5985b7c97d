import { stepFor, timeTicks } from "../charts/ticks";
import type { Pixels } from "../components/useCanvas";
import { formatDuration, withoutZeros } from "../format/quantities";
import type { Colour, Palette } from "../theme/theme";
import { AXIS_WIDTH, boxOfCell, type Grid, spanOfCells, xOf } from "./grid";

/** The lightest cell that has any weight still shows. */
const FAINTEST = 0.1;
const LABEL_WIDTH: Pixels = 90;
const MOST_ROW_LABELS = 5;

function paintCells(context: CanvasRenderingContext2D, grid: Grid, colour: string, empty: string): void {
  const most = grid.weights[grid.heaviest] || 1;
  // On the screen's own pixels, or neighbours would blend into stripes that look like a period.
  const snap = (position: Pixels): Pixels => Math.round(position * devicePixelRatio) / devicePixelRatio;
  const gap = grid.cell.width > 8 ? 1 : 0;
  grid.weights.forEach((weight, index) => {
    if (weight === null) return;
    const { left, top, width, height } = boxOfCell(grid, index);
    context.fillStyle = weight > 0 ? colour : empty;
    context.globalAlpha = weight > 0 ? FAINTEST + ((1 - FAINTEST) * weight) / most : 1;
    const across = Math.max(1 / devicePixelRatio, snap(left + width) - snap(left) - gap);
    context.fillRect(snap(left), snap(top), across, snap(top + height) - snap(top));
  });
  context.globalAlpha = 1;
}

function paintAxes(context: CanvasRenderingContext2D, grid: Grid, palette: Palette): void {
  const { rows, columns, cell, cellTime } = grid;
  context.font = `10.5px ${palette.fontFamily}`;
  context.fillStyle = palette.muted;
  context.textBaseline = "top";
  context.textAlign = "right";
  const step = stepFor((rows * cellTime) / MOST_ROW_LABELS);
  for (let offset = 0; offset <= (rows - 2) * cellTime; offset += step) {
    const label = `+${withoutZeros(formatDuration(offset * 1e6))}`;
    context.fillText(label, AXIS_WIDTH - 6, (offset / cellTime) * cell.height);
  }
  context.textAlign = "left";
  const whole = spanOfCells(grid, 0, grid.weights.length - 1);
  for (const { time, label } of timeTicks(whole, Math.min(columns, (columns * cell.width) / LABEL_WIDTH))) {
    const x = xOf(grid, time);
    if (x + context.measureText(label).width > xOf(grid, whole.to)) continue;
    context.fillRect(x, rows * cell.height, 1, 4);
    context.fillText(label, x, rows * cell.height + 6);
  }
}

/** The colour scale is linear, so that a spike stands out in proportion to its weight. */
export function paintHeatmap(
  context: CanvasRenderingContext2D,
  grid: Grid,
  colour: Colour,
  palette: Palette,
): void {
  paintCells(context, grid, palette[colour], palette.grid);
  paintAxes(context, grid, palette);
}
