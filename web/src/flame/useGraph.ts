import { useMemo, useState } from "react";
import type { Direction, Flame, Query } from "../api/types";
import { useView, type View } from "../api/useView";
import { navigate, useViewState } from "../state/navigation";
import { type Block, type BlockPath, blockAtPath, type FlameLayout, layOut, pathOf } from "./layout";

const FINEST_RESOLUTION = 100_000;

export interface Graph {
  view: View<Flame>;
  layout: FlameLayout | null;
  /** The block that was clicked or reached by keyboard. */
  cursor: Block | null;
  moveCursor: (block: Block | null) => void;
  focusOn: (block: Block) => void;
}

/** One flame graph's data and cursor. A null query stands for a graph that is not shown. */
export function useGraph(direction: Direction, query: Query<"flame"> | null): Graph {
  const state = useViewState();
  const focusField = direction === "callees" ? "focus" : "callers_focus";
  const { search, resolution } = state;
  const view = useView(
    "flame",
    query && { ...query, direction, search, resolution, focus: state[focusField] },
  );
  const layout = useMemo(() => view.data && layOut(view.data, direction), [view.data, direction]);
  // Kept as a path, the cursor stays on its block through a change of focus, range or search.
  const [path, setPath] = useState<BlockPath | null>(null);
  const cursor = useMemo(() => (layout && path !== null ? blockAtPath(layout, path) : null), [layout, path]);

  function focusOn(block: Block): void {
    if (block.merged > 0 && block.parent) {
      navigate({ [focusField]: pathOf(block.parent), resolution: FINEST_RESOLUTION });
      setPath(pathOf(block.parent));
    } else {
      navigate({ [focusField]: pathOf(block), resolution: null });
    }
  }

  return { view, layout, cursor, moveCursor: (block) => setPath(block && pathOf(block)), focusOn };
}
