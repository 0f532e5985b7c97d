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

/** An answer, with the parts of its request that it takes to draw it. */
export interface Viewport extends Timeline {
  coloured: Coloured[];
  depth: number;
}

interface Outcome {
  url: string | null;
  data: Viewport | null;
  error: string | null;
}

/**
 * Unlike `useView`, it lets a stale request finish and then asks for the latest. A moving view so gets a
 * steady stream of pictures, where cancelling would give it none.
 */
export function useViewport(
  query: Query<"timeline"> | null,
  coloured: Coloured[],
  depth: number,
): View<Viewport> {
  const url = query && apiUrl("timeline", { ...query, depth, coloured: coloured.map(({ name }) => name) });
  const [outcome, setOutcome] = useState<Outcome>({ url: null, data: null, error: null });
  const isAsking = useRef(false);
  const isCurrent = outcome.url === url && (outcome.error !== null || outcome.data?.coloured === coloured);

  useEffect(() => {
    if (isCurrent || url === null || isAsking.current) return;
    isAsking.current = true;
    function settle(data: Viewport | null, error: string | null): void {
      isAsking.current = false;
      setOutcome({ url, data, error });
    }
    fetchJson(url, new AbortController().signal).then(
      (answer) => settle({ ...(answer as Timeline), coloured, depth }, null),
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
