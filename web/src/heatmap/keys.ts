import type { Shortcut } from "../state/shortcuts";
import { type Cell, clamp, type Grid } from "./grid";

/** The heatmap's keys. The help dialog shows this list. */
export const HEATMAP_KEYS: Shortcut[] = [
  { keys: ["↑", "↓"], action: "The cell before or after" },
  { keys: ["←", "→"], action: "The same moment of the column beside" },
  { keys: ["Home", "End"], action: "The first or last cell" },
  { keys: ["m"], action: "The heaviest cell" },
  { keys: ["Enter"], action: "Select the cell" },
  { keys: ["Shift"], action: "With any move, select up to there" },
  { keys: ["Escape"], action: "Drop the selection" },
];

export function cellAfter(key: string, from: Cell, { rows, weights, heaviest }: Grid): Cell | null {
  const targets: Record<string, Cell> = {
    ArrowUp: from - 1,
    ArrowDown: from + 1,
    ArrowLeft: from < rows ? from : from - rows,
    ArrowRight: from + rows < weights.length ? from + rows : from,
    Home: weights.findIndex((weight) => weight !== null),
    End: weights.findLastIndex((weight) => weight !== null),
    m: heaviest,
    M: heaviest,
  };
  const target = targets[key];
  return target === undefined ? null : clamp(target, 0, weights.length - 1);
}
