import { selectionOf } from "../api/selection";
import type { Query, Selection, Timeline } from "../api/types";
import { useLatestView, type View } from "../api/useView";
import type { ViewState } from "../state/viewState";
import type { Coloured } from "./colours";

/** What all of the timeline's requests start from. */
export function timelineQuery(state: ViewState): Selection & Pick<Query<"timeline">, "events"> {
  return { ...selectionOf(state), idle: state.idle, events: state.events };
}

/** The settings that a viewport was requested with, which painting it needs too. */
export interface Look {
  coloured: Coloured[];
  depth: number;
  fitsDepth: boolean;
}

export type Viewport = Timeline & Look;

export function useViewport(query: Query<"timeline"> | null, look: Look): View<Viewport> {
  const coloured = look.coloured.map(({ name }) => name);
  return useLatestView("timeline", query && { ...query, depth: look.depth, coloured }, look);
}
