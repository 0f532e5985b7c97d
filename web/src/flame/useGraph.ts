import { useMemo } from "react";
import type { Direction, Flame, FlameMethod, Query } from "../api/types";
import { useView, type View } from "../api/useView";
import type { Weight } from "../format/quantities";
import { matcherFor } from "../format/search";
import { navigate, useViewState } from "../state/navigation";
import type { Change } from "../state/viewState";
import {
  type Block,
  type BlockPath,
  blockAtPath,
  type FlameLayout,
  isMissingTime,
  layOut,
  pathOf,
  rootedAtMethod,
  weightWhere,
} from "./layout";

const FINEST_RESOLUTION = 100_000;

/** Kept as a path, the cursor stays on its block through a change of focus, range or search. */
export interface Cursor {
  direction: Direction;
  path: BlockPath;
}

/** A page has one cursor, however many graphs it shows. */
type SharedCursor = [Cursor | null, (cursor: Cursor | null) => void];

export interface Graph {
  view: View<Flame>;
  layout: FlameLayout | null;
  isMatch: (method: FlameMethod) => boolean;
  /** The weight of the stacks with a match. Null without a search. */
  matched: Weight | null;
  /** The block that was clicked or reached by keyboard. */
  cursor: Block | null;
  moveCursor: (block: Block | null) => void;
  focusOn: (block: Block) => void;
}

/** A block of narrow frames has no path, so unfolding it focuses its parent at the finest resolution. */
export function focusing(layout: FlameLayout, block: Block, field: "focus" | "callers_focus"): Change {
  const unfolds = block.merged > 0;
  const target = (unfolds && block.parent) || block;
  const focus = target === layout.base ? "" : pathOf(layout, target);
  return { [field]: focus, resolution: unfolds ? FINEST_RESOLUTION : null };
}

/** One flame graph's data and cursor. A null query stands for a graph that is not shown. */
export function useGraph(
  direction: Direction,
  query: Query<"flame"> | null,
  [shared, setShared]: SharedCursor,
): Graph {
  const state = useViewState();
  const focusField = direction === "callees" ? "focus" : "callers_focus";
  const { search, resolution } = state;
  const focus = state[focusField];
  const view = useView("flame", query && { ...query, direction, resolution, focus });
  const flame = view.data;
  const ofOneMethod = Boolean(query?.method);
  // The focus applies at once to the graph at hand. The server's answer then adds the narrow frames under it.
  const layout = useMemo(() => {
    const whole = flame && layOut(flame, direction, focus);
    return whole && ofOneMethod && whole.base.children.length === 1 ? rootedAtMethod(whole) : whole;
  }, [flame, direction, focus, ofOneMethod]);

  const isMatch = useMemo(() => {
    const matches = matcherFor(search);
    const found = new Set(flame?.methods.filter(({ key, name }) => key !== "" && matches(name)));
    return (method: FlameMethod): boolean => found.has(method);
  }, [flame, search]);
  // Only the server can look inside narrow frames, so it sums the matches of a graph that has any.
  const hidesFrames = search !== "" && flame?.blocks.merged.some((count) => count > 0);
  const exact = useView(
    "flame",
    hidesFrames && query ? { ...query, direction, focus, search, resolution: 1 } : null,
  );
  const drawnMatches = useMemo(
    () => (layout && search !== "" ? weightWhere(layout, isMatch) : null),
    [layout, search, isMatch],
  );

  const path = shared?.direction === direction ? shared.path : null;
  const cursor = useMemo(() => (layout && path !== null ? blockAtPath(layout, path) : null), [layout, path]);

  function moveCursor(block: Block | null): void {
    setShared(layout && block && { direction, path: pathOf(layout, block) });
  }

  function focusOn(block: Block): void {
    if (!layout || isMissingTime(block)) return;
    if (block.merged > 0) moveCursor(block.parent);
    navigate(focusing(layout, block, focusField));
  }

  return {
    view: { ...view, loading: view.loading || exact.loading },
    layout,
    isMatch,
    matched: exact.error ? null : (exact.data?.matched ?? drawnMatches),
    cursor,
    moveCursor,
    focusOn,
  };
}
