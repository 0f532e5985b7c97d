import type { TimelineMethod, TimelineRow } from "../api/types";
import type { Pixels } from "../components/useCanvas";
import { CATEGORIES } from "../format/names";
import { type Colour, MARKS, type Palette } from "../theme/theme";
import { fillColumn, type Ink, inkOf, mixed, type Picture, paintStacked } from "./Bitmap";
import { firstBit, markOf } from "./colours";
import { STATES } from "./labels";
import { barsOf, depthOf, levelTop } from "./rows";
import type { Viewport } from "./useViewport";

/** An event alone in its column is drawn this wide, or it would be missed. */
const NARROWEST_EVENT: Pixels = 2;
/** Events this wide, and frames this high, have a gap between them. */
const PARTED: Pixels = 5;

/** A viewport with its colours worked out, once for all its rows. */
export interface Scene {
  viewport: Viewport;
  inks: Record<Colour, Ink>;
  methodInks: Ink[];
  /** For the other frames of a stack with coloured code, by the index of its name. */
  tints: Ink[];
}

/** From 0 to 1, and the same for one name everywhere. It tells neighbours of one category apart. */
function shadeOf(name: string): number {
  let hash = 0;
  for (let at = Math.max(0, name.length - 24); at < name.length; at += 1)
    hash = (hash * 31 + name.charCodeAt(at)) % 1009;
  return (hash % 6) / 5;
}

export function sceneOf(viewport: Viewport, palette: Palette): Scene {
  const used: Colour[] = [
    ...CATEGORIES,
    ...MARKS,
    ...STATES,
    "text",
    "muted",
    "faint",
    "surface",
    "marker",
    "orange",
    "gc",
  ];
  const inks = Object.fromEntries(used.map((colour) => [colour, inkOf(palette, colour)])) as Scene["inks"];
  const { coloured, methods } = viewport;
  function inkOfMethod({ name, category, colours }: TimelineMethod): Ink {
    const mark = markOf(colours, coloured);
    if (mark) return inks[mark];
    // Once the user has coloured some code, the other frames are greyed.
    if (coloured.length > 0)
      return mixed(mixed(inks.marker, inks[category], 0.16), inks.muted, 0.08 + 0.22 * shadeOf(name));
    return mixed(inks[category], category === "application" ? inks.brown : inks.muted, 0.4 * shadeOf(name));
  }
  const tints = coloured.map(({ mark }) => mixed(inks[mark], inks.surface, 0.5));
  return { viewport, inks, methodInks: methods.map(inkOfMethod), tints };
}

function paintStacks(picture: Picture, row: TimelineRow, scene: Scene, height: Pixels): void {
  const [{ blocks }, { stacks, methods }, depth] = [row, scene.viewport, depthOf(row, scene.viewport)];
  const { width, pixels } = picture;
  const lines = new Uint32Array(width * depth);
  blocks.stack.forEach((index, block) => {
    const [left = 0, columns = 0, stack] = [blocks.column[block], blocks.width[block], stacks[index]];
    if (!stack) return;
    const room = (blocks.column[block + 1] ?? width) - left;
    const right =
      left + (columns >= PARTED ? columns - 1 : Math.min(room, Math.max(columns, NARROWEST_EVENT)));
    // The whole column is tinted, since the coloured frame may lie below those that are drawn.
    const tint = stack.colours ? scene.tints[firstBit(stack.colours)] : undefined;
    const levels = Math.min(depth, stack.methods.length);
    for (let level = 0; level < levels; level += 1) {
      const method = stack.methods[levels - 1 - level] ?? 0;
      const ink = (tint && !methods[method]?.colours ? tint : scene.methodInks[method]) ?? 0;
      for (let x = left; x < right; x += 1) lines[level * width + x] = ink;
    }
  });
  const bars = barsOf(height);
  for (let level = 0; level < depth; level += 1) {
    const [top, bottom] = [levelTop(level + 1, depth, bars), levelTop(level, depth, bars)];
    const line = lines.subarray(level * width, (level + 1) * width);
    for (let y = top + Number(bars.floor / depth >= PARTED); y < bottom; y += 1) pixels.set(line, y * width);
  }
}

/** A tick where a column has more events than the one drawn, taller for more. Any of them may colour it. */
function paintTicks(picture: Picture, row: TimelineRow, { inks, viewport }: Scene, height: Pixels): void {
  const { ticksTop, stateTop } = barsOf(height);
  row.counts.forEach((count, x) => {
    if (count < 2) return;
    const top = Math.max(ticksTop, stateTop - 1 - Math.ceil(Math.log(count) / Math.log(4)) - 1);
    fillColumn(
      picture,
      x,
      top,
      stateTop - 1,
      inks[markOf(row.colours[x] ?? 0, viewport.coloured) ?? "faint"],
    );
  });
}

function paintStates(picture: Picture, row: TimelineRow, { inks }: Scene, top: Pixels, height: Pixels): void {
  const states = row.states.toSorted((one, other) => STATES.indexOf(one.state) - STATES.indexOf(other.state));
  const layers = states.map(({ state, percent }) => ({ ink: inks[state], values: percent }));
  paintStacked(picture, layers, 100, top, height);
}

export function paintThread(picture: Picture, row: TimelineRow, scene: Scene, height: Pixels): void {
  const { stateTop, stateHeight } = barsOf(height);
  paintStacks(picture, row, scene, height);
  paintTicks(picture, row, scene, height);
  paintStates(picture, row, scene, stateTop, stateHeight);
}

export function paintPool(picture: Picture, row: TimelineRow, scene: Scene, height: Pixels): void {
  paintStates(picture, row, scene, 3, height - 5);
}
