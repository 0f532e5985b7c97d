/** Where a heatmap's cells lie, in time and on the screen. Time runs down a column, and on to the next. */

import type { Heatmap } from "../api/types";
import type { Pixels, Size } from "../components/useCanvas";
import type { Box } from "../flame/paintFlame";
import type { Weight } from "../format/quantities";
import { type Instant, type Milliseconds, parseInstant, type TimeSpan } from "../format/time";

export const AXIS_WIDTH: Pixels = 56;
export const AXIS_HEIGHT: Pixels = 18;
const WIDEST_COLUMN: Pixels = 120;

/** A cell's index in time order. */
export type Cell = number;

export interface Grid {
  weights: (Weight | null)[];
  heaviest: Cell;
  rows: number;
  columns: number;
  start: Instant;
  cellTime: Milliseconds;
  cell: Size;
}

export function heaviestCell({ cells }: Heatmap): Cell {
  return cells.reduce<Cell>((best, weight, cell) => ((weight ?? 0) > (cells[best] ?? 0) ? cell : best), 0);
}

export function gridOf(heatmap: Heatmap, { width, height }: Size): Grid {
  const { cells, rows } = heatmap;
  const columns = cells.length / rows;
  return {
    weights: cells,
    heaviest: heaviestCell(heatmap),
    rows,
    columns,
    start: parseInstant(heatmap.start),
    cellTime: heatmap.cell_ns / 1e6,
    cell: {
      width: Math.min(WIDEST_COLUMN, (width - AXIS_WIDTH) / columns),
      height: (height - AXIS_HEIGHT) / rows,
    },
  };
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

export function cellAt({ rows, columns, cell }: Grid, x: Pixels, y: Pixels): Cell {
  const column = clamp(Math.floor((x - AXIS_WIDTH) / cell.width), 0, columns - 1);
  return column * rows + clamp(Math.floor(y / cell.height), 0, rows - 1);
}

/** The time from one cell to the other, both included, in either order. */
export function spanOfCells({ start, cellTime }: Grid, one: Cell, other = one): TimeSpan {
  return { from: start + Math.min(one, other) * cellTime, to: start + (Math.max(one, other) + 1) * cellTime };
}

/** As on a chart, so a time moves across its column. */
export function xOf({ start, cellTime, rows, columns, cell }: Grid, time: Instant): Pixels {
  return AXIS_WIDTH + clamp((time - start) / cellTime / rows, 0, columns) * cell.width;
}

export function boxOfCell({ rows, cell }: Grid, index: Cell): Box {
  return {
    left: AXIS_WIDTH + Math.floor(index / rows) * cell.width,
    top: (index % rows) * cell.height,
    ...cell,
  };
}

/** The SVG path around a span: the foot of its first column, those between, and the head of its last. */
export function outlineOf(grid: Grid, span: TimeSpan): string {
  const { rows, cell, weights } = grid;
  // Instants are floats, and an edge must not slip into the neighbouring column.
  const cellIndex = (time: Instant): number =>
    clamp(Math.round(((time - grid.start) / grid.cellTime) * 100) / 100, 0, weights.length);
  const [from, to] = [cellIndex(span.from), cellIndex(span.to)];
  if (to <= from) return "";
  const [first, last] = [Math.floor(from / rows), Math.ceil(to / rows) - 1];
  const x = (column: number): Pixels => AXIS_WIDTH + column * cell.width;
  const [top, bottom] = [(from - first * rows) * cell.height, (to - last * rows) * cell.height];
  if (first === last) return `M${x(first)} ${top}H${x(first + 1)}V${bottom}H${x(first)}Z`;
  return `M${x(first)} ${top}H${x(first + 1)}V0H${x(last + 1)}V${bottom}H${x(last)}V${rows * cell.height}H${x(first)}Z`;
}
