import type { ReactNode } from "react";
import type { TimelineMethod, TimelineRow } from "../api/types";
import type { Pixels } from "../components/useCanvas";
import { abbreviations } from "../format/names";
import { barsOf, depthOf, levelTop } from "./rows";
import type { Viewport } from "./useViewport";

const LOWEST_LABEL: Pixels = 10;
const NARROWEST_LABEL: Pixels = 48;

interface Run {
  method: TimelineMethod;
  level: number;
  left: Pixels;
  right: Pixels;
}

/** Neighbouring events with one method at one level share a label. */
function runsAt(level: number, depth: number, { blocks }: TimelineRow, { stacks, methods }: Viewport): Run[] {
  const runs: Run[] = [];
  blocks.stack.forEach((stack, block) => {
    const frames = stacks[stack]?.methods ?? [];
    const method = methods[frames[Math.min(depth, frames.length) - level] ?? -1];
    const [left = 0, width = 0, last] = [blocks.column[block], blocks.width[block], runs.at(-1)];
    if (last && last.method === method && left - last.right <= Math.max(2, width / 3))
      last.right = left + width;
    else if (method) runs.push({ method, level, left, right: left + width });
  });
  return runs.filter(({ left, right }) => right - left >= NARROWEST_LABEL);
}

function toneOf({ category, colours }: TimelineMethod, viewport: Viewport): string | undefined {
  if (colours) return "var(--on-accent)";
  return category === "application" && viewport.coloured.length === 0 ? "var(--on-application)" : undefined;
}

/** The names of the frames that have room for one. */
export function FrameLabels({
  row,
  viewport,
  height,
}: {
  row: TimelineRow;
  viewport: Viewport;
  height: Pixels;
}): ReactNode {
  const [bars, depth, { columns }] = [barsOf(height), depthOf(row, viewport), viewport];
  const frameHeight = (bars.floor - 2) / depth;
  if (frameHeight < LOWEST_LABEL) return null;
  const runs = Array.from({ length: depth }, (_, level) => runsAt(level + 1, depth, row, viewport)).flat();
  return runs.map(({ method, level, left, right }) => (
    <span
      key={`${level} ${left}`}
      className="frame-label"
      style={{
        left: `${(100 * left) / columns}%`,
        width: right - left,
        top: levelTop(level, depth, bars),
        lineHeight: `${frameHeight}px`,
        color: toneOf(method, viewport),
      }}
    >
      {abbreviations(method)[right - left < 200 ? 2 : 1]}
    </span>
  ));
}
