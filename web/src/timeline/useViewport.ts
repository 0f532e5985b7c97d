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
export interface PaintSettings {
  coloured: Coloured[];
  depth: number;
  fitsDepth: boolean;
}

export type Viewport = Timeline & PaintSettings;

export function useViewport(query: Query<"timeline"> | null, settings: PaintSettings): View<Viewport> {
  const coloured = settings.coloured.map(({ name }) => name);
  return useLatestView("timeline", query && { ...query, depth: settings.depth, coloured }, settings);
}
