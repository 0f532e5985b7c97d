import type { Invocation, MethodName, RepetitionMarker, Rounds, Stretch, Stripe } from "../api/types";
import { stepFor } from "../charts/ticks";
import type { Pixels } from "../components/useCanvas";
import { type Box, fitting, fittingLabel } from "../flame/paintFlame";
import { formatDuration } from "../format/quantities";
import type { Palette, Theme } from "../theme/theme";
import { lengthOf, shareAt } from "../timeline/useZoom";
import { brief, patternOf, times } from "./labels";
import { boxOf, type Column, type Layout, markerBox, SCALE_WIDTH, stripeBox } from "./layout";
import { spanOfStretch } from "./useFlow";

const LINE: Pixels = 14;
const PADDING: Pixels = 5;
/** With less room, a marker does not name the repetition inside it. */
const NESTED_LABEL: Pixels = 80;
const TICK_DISTANCE: Pixels = 60;

export interface Scene {
  layout: Layout;
  methods: MethodName[];
  pastBudget: Stretch[];
  selected: Invocation | null;
  palette: Palette;
  theme: Theme;
}

type Context = CanvasRenderingContext2D;

/** A method keeps its hue everywhere, so that a repeating pattern of calls is easy to see. */
export function colourOf({ name, category }: MethodName, theme: Theme): string {
  const hash = [...name].reduce((sum, letter) => Math.imul(sum ^ letter.charCodeAt(0), 0x01000193), 7) >>> 0;
  const chroma = category === "application" ? 0.085 : category === "marker" ? 0 : 0.03;
  return `oklch(${theme === "dark" ? 0.43 : 0.87} ${chroma} ${hash % 360})`;
}

function paintScale(context: Context, { layout, palette, pastBudget }: Scene): void {
  const { span, width, height } = layout;
  const yAt = (time: number): Pixels => Math.max(-1, Math.min(height + 1, shareAt(time, span) * height));
  for (const { from, to } of pastBudget.map(spanOfStretch)) {
    context.fillStyle = palette.grid;
    context.fillRect(0, yAt(from), width, yAt(to) - yAt(from));
  }
  const step = stepFor((lengthOf(span) * TICK_DISTANCE) / height);
  // Below a millisecond, only the first tick is written in full.
  const first = Math.ceil(span.from / step);
  const digits = Math.max(0, Math.ceil(3 - Math.log10(step) - 1e-9));
  context.textAlign = "right";
  for (let count = first; count * step <= span.to; count += 1) {
    const y = Math.round(yAt(count * step));
    context.fillStyle = palette.line;
    context.fillRect(SCALE_WIDTH - 6, y, width, 1);
    context.fillStyle = palette.muted;
    const isOffset = digits > 3 && count > first;
    const label = isOffset
      ? `+${formatDuration((count - first) * step * 1e6)}`
      : `${((count * step) / 1e3).toFixed(digits)} s`;
    context.fillText(
      label,
      SCALE_WIDTH - 9,
      Math.max(LINE / 2, Math.min(height - LINE / 2, y)),
      SCALE_WIDTH - 11,
    );
  }
  context.textAlign = "left";
}

function paintLabel(context: Context, stripe: Stripe, method: MethodName, box: Box): void {
  const top = Math.max(0, box.top);
  const height = box.top + box.height - top;
  if (box.width >= 56 && height >= LINE - 2) {
    const room = box.width - 2 * PADDING;
    const middle = top + Math.min(height, LINE + 6) / 2 + 0.5;
    context.fillText(
      fittingLabel(context, { ...method, name: brief(method.name) }, room),
      box.left + PADDING,
      middle,
    );
    if (height < 2 * LINE + 6) return;
    context.globalAlpha = 0.7;
    context.fillText(formatDuration(stripe.duration_ns), box.left + PADDING, middle + LINE, room);
    context.globalAlpha = 1;
  } else if (box.width >= 11 && height >= 36) {
    context.save();
    context.translate(box.left + (box.width - 1) / 2, top + PADDING);
    context.rotate(Math.PI / 2);
    context.fillText(fittingLabel(context, method, height - 2 * PADDING), 0, 0);
    context.restore();
  }
}

function paintStripes(context: Context, column: Column, scene: Scene, colours: string[]): void {
  for (const stripe of column.lane.stripes) {
    const [box, method] = [stripeBox(stripe, column, scene.layout), scene.methods[stripe.method]];
    context.fillStyle = colours[stripe.method] ?? "";
    const height = Math.max(0.75, box.height > 3 ? box.height - 1 : box.height);
    context.fillRect(box.left, box.top, Math.min(box.width, column.stripeWidth) - 1, height);
    if (stripe.crowd_levels > 1) {
      context.globalAlpha = 0.4;
      context.fillRect(box.left + column.stripeWidth, box.top, box.width - column.stripeWidth - 1, height);
      context.globalAlpha = 1;
    }
    context.fillStyle = scene.palette.text;
    if (method && stripe.crowd_levels === 0) paintLabel(context, stripe, method, box);
  }
}

/** Returns the position where it ends. */
function paintCount(context: Context, count: number, left: Pixels, middle: Pixels, palette: Palette): Pixels {
  context.save();
  context.font = `600 ${context.font}`;
  const width = context.measureText(times(count)).width + 2 * PADDING;
  context.fillStyle = palette.match;
  context.beginPath();
  context.roundRect(left, middle - LINE / 2 - 1, width, LINE + 1, LINE / 2);
  context.fill();
  context.fillStyle = palette["on-accent"];
  context.fillText(times(count), left + PADDING, middle);
  context.restore();
  return left + width;
}

function paintMarker(context: Context, marker: RepetitionMarker, column: Column, scene: Scene): void {
  const { palette, methods, layout } = scene;
  const box = markerBox(marker, column, layout);
  const [top, right] = [Math.max(0, box.top), box.left + box.width - 1];
  const height = Math.min(layout.height, box.top + box.height) - top;
  const middle = top + Math.min(height, LINE + 10) / 2 + 0.5;
  context.fillStyle = palette.match;
  if (!marker.is_folded) {
    context.fillRect(box.left - 1, box.top, 3, box.height - 1);
    const width = context.measureText(times(marker.count)).width + 3 * PADDING;
    paintCount(context, marker.count, Math.max(column.left, box.left - width), top + height / 2, palette);
    return;
  }
  context.strokeStyle = palette.match;
  context.strokeRect(box.left + 0.5, box.top + 0.5, box.width - 2, box.height - 2);
  context.globalAlpha = 0.13;
  context.fillRect(box.left, box.top, box.width - 1, box.height - 1);
  context.globalAlpha = 1;
  function paintRounds(rounds: Rounds, start: Pixels, y: Pixels): Pixels {
    const left = paintCount(context, rounds.count, start, y, palette) + PADDING;
    const text = fitting(context, [patternOf(rounds, methods)], right - left - PADDING);
    context.fillStyle = palette.text;
    context.fillText(text, left, y);
    return left + context.measureText(text).width;
  }
  const end = paintRounds(marker, box.left + PADDING, middle);
  const [left, y] =
    height >= 3 * LINE ? [box.left + 2 * PADDING, middle + LINE + 5] : [end + 2 * PADDING, middle];
  if (!marker.holds || right - left < NESTED_LABEL) return;
  context.fillText("↳", left, y);
  paintRounds(marker.holds, left + 3 * PADDING, y);
}

/** Marks the selected call, however short, deep or folded it is. If it is out of view, a wedge points to it. */
function paintSelection(context: Context, { layout, selected, palette }: Scene): void {
  if (!selected) return;
  const column = layout.columns.find(({ lane }) => lane.thread.key === selected.thread_key);
  const { from, to } = spanOfStretch(selected);
  context.fillStyle = context.strokeStyle = palette.accent;
  if (to < layout.span.from || from > layout.span.to) {
    const [tip, base] = to < layout.span.from ? [1, 9] : [layout.height - 1, layout.height - 9];
    context.fill(new Path2D(`M8 ${tip}L2 ${base}H14z`));
    return;
  }
  const [top = 0, bottom = 0] = [from, to].map(
    (time) => Math.max(0, Math.min(1, shareAt(time, layout.span))) * layout.height,
  );
  const height = Math.max(3, bottom - top);
  context.fillRect(SCALE_WIDTH - 6, top, 4, height);
  if (!column) return;
  const { left, width } = boxOf(selected, 1, column, layout);
  if (left < column.left) return;
  const held = Math.min(left, column.left + column.width - column.stripeWidth);
  context.lineWidth = 2;
  context.strokeRect(held + 1, top + 1, Math.max(width, column.stripeWidth) - 3, height - 2);
  context.globalAlpha = 0.12;
  context.fillRect(held, top, Math.max(width, column.stripeWidth) - 1, height);
}

export function paintFlow(context: Context, scene: Scene): void {
  context.font = `11.5px ${scene.palette.fontFamily}`;
  context.textBaseline = "middle";
  paintScale(context, scene);
  const colours = scene.methods.map((method) => colourOf(method, scene.theme));
  for (const column of scene.layout.columns) {
    paintStripes(context, column, scene, colours);
    for (const marker of column.lane.markers) paintMarker(context, marker, column, scene);
  }
  paintSelection(context, scene);
}
