/** What lies under the pointer. */

import type { TimelineMethod, TimelineRow } from "../api/types";
import type { Pixels } from "../components/useCanvas";
import { type Instant, spanOf, type TimeSpan } from "../format/time";
import { barsOf, depthOf, type Row } from "./rows";
import type { Viewport } from "./useViewport";
import { shareAt, timeAtShare } from "./useZoom";

/** A narrow event can be hit from this far. */
const REACH: Pixels = 4;

export interface Spot {
  /** Undefined above the rows. */
  row: Row | undefined;
  time: Instant;
  /** From the top of the row. */
  y: Pixels;
  isOnName: boolean;
}

export interface DrawnEvent {
  /** The column that draws it. */
  near: TimeSpan;
  /** From the leaf. */
  frames: TimelineMethod[];
  pointedAt: TimelineMethod | undefined;
}

export function columnAt(time: Instant, viewport: Viewport): number {
  return Math.floor(shareAt(time, spanOf(viewport)) * viewport.columns);
}

export function rowDataAt({ row }: Spot, viewport: Viewport): TimelineRow | undefined {
  return viewport.rows.find(({ key }) => key === row?.key);
}

export function drawnEventAt(spot: Spot, viewport: Viewport): DrawnEvent | null {
  const data = rowDataAt(spot, viewport);
  if (!data || !spot.row || spot.isOnName) return null;
  const [{ blocks }, wanted] = [data, columnAt(spot.time, viewport)];
  const nearest = blocks.column.map((left, block) =>
    Math.max(left, Math.min(left + (blocks.width[block] ?? 1) - 1, wanted)),
  );
  const distance = Math.min(...nearest.map((column) => Math.abs(column - wanted)));
  const block = nearest.findIndex((column) => Math.abs(column - wanted) === distance);
  const [column = 0, stack] = [nearest[block], viewport.stacks[blocks.stack[block] ?? -1]];
  if (!stack || distance > REACH) return null;

  const frames = stack.methods.flatMap((method) => viewport.methods[method] ?? []);
  const [bars, span] = [barsOf(spot.row.height), spanOf(viewport)];
  const edge = (at: number): Instant => timeAtShare(at / viewport.columns, span);
  const depth = depthOf(data, viewport);
  const level = Math.ceil(((bars.floor - spot.y) * depth) / (bars.floor - 2));
  const pointedAt = level > 0 ? frames[Math.min(depth, frames.length) - level] : undefined;
  return { near: { from: edge(column), to: edge(column + 1) }, frames, pointedAt };
}
