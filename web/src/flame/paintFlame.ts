import type { FlameMethod, MethodName } from "../api/types";
import type { Pixels, Size } from "../components/useCanvas";
import { abbreviations } from "../format/names";
import type { Colour, Palette } from "../theme/theme";
import { type Block, type FlameLayout, isMissingTime } from "./layout";

export const ROW_HEIGHT: Pixels = 19;
const LABEL_PADDING: Pixels = 4;
const NARROWEST_LABEL: Pixels = 24;

/** Where the rows lie in the scrolled content. */
export interface Geometry extends Size {
  contentHeight: Pixels;
  /** True when the base is at the bottom. */
  upwards: boolean;
}

export interface Box extends Size {
  left: Pixels;
  top: Pixels;
}

export function topOfRow(
  row: number,
  { contentHeight, upwards }: Pick<Geometry, "contentHeight" | "upwards">,
): Pixels {
  return upwards ? contentHeight - (row + 1) * ROW_HEIGHT : row * ROW_HEIGHT;
}

export function rowAt(y: Pixels, { contentHeight, upwards }: Geometry): number {
  return Math.floor((upwards ? contentHeight - y : y) / ROW_HEIGHT);
}

export function boxOf(block: Block, { base }: FlameLayout, geometry: Geometry): Box {
  const scale = geometry.width / (base.total || 1);
  const width = block.total * scale;
  return {
    left: block.start * scale,
    top: topOfRow(block.row, geometry),
    width: width > 3 ? width - 1 : Math.max(width, 0.75),
    height: ROW_HEIGHT - 1,
  };
}

export function fittingLabel(context: CanvasRenderingContext2D, method: MethodName, room: Pixels): string {
  return fitting(context, abbreviations(method), room);
}

/** The first name that fits, or else the last one cut short. */
export function fitting(context: CanvasRenderingContext2D, names: string[], room: Pixels): string {
  const fits = (text: string): boolean => context.measureText(text).width <= room;
  const whole = names.find(fits);
  if (whole !== undefined) return whole;
  const shortest = names.at(-1) ?? "";
  let length = Math.floor((shortest.length * room) / context.measureText(shortest).width);
  while (length > 1 && !fits(`${shortest.slice(0, length)}…`)) length -= 1;
  return length > 1 ? `${shortest.slice(0, length)}…` : "";
}

export interface Scene {
  layout: FlameLayout;
  geometry: Geometry;
  scrollTop: Pixels;
  palette: Palette;
  isChosen: (method: FlameMethod) => boolean;
  isMatch?: (method: FlameMethod) => boolean;
  /** Overrides the colour of the block's category. */
  colourOf?: (block: Block) => Colour;
}

function coloursOf(
  block: Block,
  { palette, isChosen, isMatch, colourOf }: Scene,
): [fill: string, label: string] {
  const { method } = block;
  if (isMissingTime(block)) return [palette.danger, palette["on-accent"]];
  if (isChosen(method)) return [palette.accent, palette["on-accent"]];
  if (isMatch?.(method)) return [palette.match, palette["on-accent"]];
  if (colourOf) return [palette[colourOf(block)], palette.text];
  return [
    palette[method.category],
    method.category === "application" ? palette["on-application"] : palette.text,
  ];
}

/** Paints only the rows in view, so that the canvas stays small however deep the stacks are. */
export function paintFlame(context: CanvasRenderingContext2D, scene: Scene): void {
  const { layout, geometry, scrollTop, palette } = scene;
  context.font = `11.5px ${palette.fontFamily}`;
  context.textBaseline = "middle";
  const edges = [rowAt(scrollTop, geometry), rowAt(scrollTop + geometry.height, geometry)];
  // Most blocks are slivers of their neighbour's colour, and setting a colour costs more than filling one.
  let colour = "";
  const setColour = (next: string): void => {
    if (next !== colour) context.fillStyle = next;
    colour = next;
  };
  for (const row of layout.rows.slice(Math.max(0, Math.min(...edges)), Math.max(...edges) + 1)) {
    context.globalAlpha = (row[0]?.row ?? 0) < layout.focused.row ? 0.5 : 1;
    for (const block of row) {
      const { left, top, width, height } = boxOf(block, layout, geometry);
      const [fill, label] = coloursOf(block, scene);
      setColour(fill);
      context.fillRect(left, top - scrollTop, width, height);
      if (width < NARROWEST_LABEL) continue;
      setColour(label);
      const text = fittingLabel(context, block.method, width - 2 * LABEL_PADDING);
      context.fillText(text, left + LABEL_PADDING, top - scrollTop + height / 2 + 0.5);
    }
  }
  // A hook for benchmarks and the browser's own profiler.
  performance.clearMarks("flame-painted");
  performance.mark("flame-painted");
}
