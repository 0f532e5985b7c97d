import { useEffect, useRef, useState } from "react";
import { apiUrl, fetchJson } from "../api/client";
import { selectionOf } from "../api/selection";
import type { Query, Selection, Timeline } from "../api/types";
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

interface Outcome {
  url: string | null;
  data: Viewport | null;
  error: string | null;
}

/**
 * Unlike `useView`, it lets a stale request finish and then asks for the latest. A moving view so gets a
 * steady stream of pictures, where cancelling would give it none.
 */
export function useViewport(query: Query<"timeline"> | null, look: Look): View<Viewport> {
  const { coloured, depth, fitsDepth } = look;
  const url = query && apiUrl("timeline", { ...query, depth, coloured: coloured.map(({ name }) => name) });
  const [outcome, setOutcome] = useState<Outcome>({ url: null, data: null, error: null });
  const isAsking = useRef(false);
  const isCurrent =
    outcome.url === url &&
    (!outcome.data || (outcome.data.coloured === coloured && outcome.data.fitsDepth === fitsDepth));

  useEffect(() => {
    if (isCurrent || url === null || isAsking.current) return;
    isAsking.current = true;
    function settle(data: Viewport | null, error: string | null): void {
      isAsking.current = false;
      setOutcome({ url, data, error });
    }
    fetchJson(url, new AbortController().signal).then(
      (answer) => settle({ ...(answer as Timeline), ...look }, null),
      (error: Error) => settle(null, error.message),
    );
  });

  return {
    data: outcome.data,
    error: isCurrent ? outcome.error : null,
    loading: !isCurrent,
    retry: () => setOutcome({ url: null, data: null, error: null }),
  };
}
