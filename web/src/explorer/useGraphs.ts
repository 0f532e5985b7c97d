import { useCallback, useEffect, useEffectEvent, useState } from "react";
import { selectionOf } from "../api/selection";
import type { FlameMethod, Kind } from "../api/types";
import { type Block, isMethod } from "../flame/layout";
import { type Cursor, type Graph, useGraph } from "../flame/useGraph";
import { adjust, useViewState } from "../state/navigation";
import { rowNameOf } from "./choice";

export interface Graphs {
  /** The graph whose figures head the page. */
  main: Graph;
  /** One graph, or a method's callers and then its callees. */
  shown: Graph[];
  isChosen: (method: FlameMethod) => boolean;
  choose: (graph: Graph, block: Block | null) => void;
}

export function useGraphs(kind: Kind): Graphs {
  const state = useViewState();
  const { chosen, group, graph: shape } = state;
  const missing = kind === "cpu" && state.missing;
  const query = { ...selectionOf(state, kind), missing, method: shape === "method" ? state.method : "" };
  const cursor = useState<Cursor | null>(null);
  const callers = useGraph("callers", shape === "top_down" ? null : query, cursor);
  const callees = useGraph("callees", shape === "leaf_first" ? null : query, cursor);
  const shown = { top_down: [callees], leaf_first: [callers], method: [callers, callees] }[shape];
  const isChosen = useCallback(
    (method: FlameMethod): boolean => chosen !== "" && rowNameOf(method, group) === chosen,
    [chosen, group],
  );

  // Choosing a row takes the cursor off a block of some other method.
  const dropCursors = useEffectEvent((keeps: Graphs["isChosen"]): void => {
    for (const graph of shown) if (graph.cursor && !keeps(graph.cursor.method)) graph.moveCursor(null);
  });
  useEffect(() => {
    if (chosen !== "") dropCursors(isChosen);
  }, [chosen, isChosen]);

  function choose(graph: Graph, block: Block | null): void {
    graph.moveCursor(block);
    adjust({ chosen: block && isMethod(block) ? rowNameOf(block.method, group) : "" });
  }

  return { main: shape === "leaf_first" ? callers : callees, shown, isChosen, choose };
}
