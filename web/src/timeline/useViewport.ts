import { selectionOf } from "../api/selection";
import { useApiUrl } from "../api/source";
import type { Query, Selection, Timeline } from "../api/types";
import { useLatestView } from "../api/useLatestView";
import type { View } from "../api/useView";
import type { ViewState } from "../state/viewState";
import type { Coloured } from "./colours";

/** What all of the timeline's requests start from. */
export function timelineQuery(state: ViewState): Selection & Pick<Query<"timeline">, "events"> {
  return { ...selectionOf(state), idle: state.idle, events: state.events };
}

/** The parts of a request that it takes to draw its answer. */
export interface Look {
  coloured: Coloured[];
  depth: number;
  fitsDepth: boolean;
}

export type Viewport = Timeline & Look;

export function useViewport(query: Query<"timeline"> | null, look: Look): View<Viewport> {
  const { coloured, depth, fitsDepth } = look;
  const apiUrl = useApiUrl();
  const url = query && apiUrl("timeline", { ...query, depth, coloured: coloured.map(({ name }) => name) });
  return useLatestView<Viewport>(
    url,
    look,
    (data) => data.coloured === coloured && data.fitsDepth === fitsDepth,
  );
}
