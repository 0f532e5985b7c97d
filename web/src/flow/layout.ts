/** Where a viewport's calls lie on the canvas. Time runs down, and callees stand to the right of their callers. */

import type { FlowLane, FlowViewport, RepetitionMarker, Stretch, Stripe } from "../api/types";
import type { Pixels, Size } from "../components/useCanvas";
import type { Box } from "../flame/paintFlame";
import type { TimeSpan } from "../format/time";
import { shareAt } from "../timeline/useZoom";
import { spanOfStretch } from "./useFlow";

export const SCALE_WIDTH: Pixels = 84;
export const NARROWEST_STRIPE: Pixels = 7;
const WIDEST_STRIPE: Pixels = 210;
const LANE_GAP: Pixels = 12;
/** A folded repetition needs room for its label, whatever it hides. */
const MARKER_LEVELS = 2;

export interface Column {
  lane: FlowLane;
  left: Pixels;
  width: Pixels;
  stripeWidth: Pixels;
}

export interface Layout extends Size {
  span: TimeSpan;
  columns: Column[];
}

export type Item = { stripe: Stripe } | { marker: RepetitionMarker };

function levelsOf({ levels, markers, first_depth }: FlowLane): number {
  const folded = markers.filter((marker) => marker.is_folded);
  return Math.max(1, levels, ...folded.map(({ depth }) => depth - first_depth + MARKER_LEVELS));
}

export function layOut({ lanes }: Pick<FlowViewport, "lanes">, span: TimeSpan, size: Size): Layout {
  const room = size.width - SCALE_WIDTH - LANE_GAP * lanes.length;
  // A shallow thread gets more than its share, so that its name can be read.
  const weightOf = (lane: FlowLane): number => levelsOf(lane) + 4;
  const total = lanes.reduce((sum, lane) => sum + weightOf(lane), 0);
  let next = SCALE_WIDTH;
  const columns = lanes.map((lane) => {
    const [left, width] = [next, (room * weightOf(lane)) / total];
    next += width + LANE_GAP;
    return { lane, left, width, stripeWidth: Math.min(WIDEST_STRIPE, width / levelsOf(lane)) };
  });
  return { ...size, span, columns };
}

/** Its ends are clamped near the canvas, since a call may be millions of pixels long. */
export function boxOf(
  call: Stretch & { depth: number },
  levels: number,
  column: Column,
  layout: Layout,
): Box {
  const { from, to } = spanOfStretch(call);
  const [top = 0, bottom = 0] = [from, to].map((time) =>
    Math.max(-4, Math.min(layout.height + 4, shareAt(time, layout.span) * layout.height)),
  );
  const left = column.left + (call.depth - column.lane.first_depth) * column.stripeWidth;
  const width = Math.min(levels * column.stripeWidth, column.left + column.width - left);
  return { left, top, width, height: bottom - top };
}

export function stripeBox(stripe: Stripe, column: Column, layout: Layout): Box {
  return boxOf(stripe, stripe.crowd_levels || 1, column, layout);
}

export function markerBox(marker: RepetitionMarker, column: Column, layout: Layout): Box {
  const levels = Math.max(MARKER_LEVELS, (3 * WIDEST_STRIPE) / column.stripeWidth);
  return boxOf(marker, marker.is_folded ? levels : 1, column, layout);
}

export function itemAt(x: Pixels, y: Pixels, layout: Layout): (Item & { column: Column }) | null {
  const column = layout.columns.findLast(({ left }) => left <= x);
  if (!column) return null;
  const holds = ({ left, top, width, height }: Box, slack: Pixels): boolean =>
    x >= left && x < left + width && y >= top - slack && y <= top + height + slack;
  const marker = column.lane.markers.find(
    (each) => each.is_folded && holds(markerBox(each, column, layout), 0),
  );
  if (marker) return { marker, column };
  const within = (slack: Pixels): Stripe | undefined =>
    column.lane.stripes.find((each) => holds(stripeBox(each, column, layout), slack));
  const stripe = within(0) ?? within(2);
  return stripe ? { stripe, column } : null;
}
