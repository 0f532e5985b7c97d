/** Where the views' data comes from: the opened files, a dropped one, or a scope and window of the store. */

import { createContext, useContext } from "react";
import { formatTimestamp, type TimeSpan } from "../format/time";
import type { Clock } from "../state/clock";
import type { ViewState } from "../state/viewState";
import { windowOf } from "../state/window";
import { apiUrl } from "./client";
import type { Query, Route } from "./types";

export interface Source {
  /** Added to every request. */
  parameters: Query<"activity">;
  /** Null unless the data is the store's. */
  window: TimeSpan | null;
  /** Counts refreshes. It is part of the cache key, so a refresh requests every view again. */
  revision: number;
}

export const FILES: Source = { parameters: {}, window: null, revision: 0 };
export const SourceContext = createContext(FILES);

export function sourceOf(state: ViewState, hasStore: boolean, { now, revision }: Clock): Source {
  const { recording, cluster, namespace, service, pod, container, label } = state;
  if (recording) return { parameters: { recording }, window: null, revision };
  if (!hasStore) return FILES;
  const window = windowOf(state, now);
  const [since, until] = [window.from, window.to].map(formatTimestamp);
  return {
    parameters: { cluster, namespace, service, pod, container, label, since, until },
    window,
    revision,
  };
}

export function useSource(): Source {
  return useContext(SourceContext);
}

export function useIsStored(): boolean {
  return useSource().window !== null;
}

/** Builds request URLs that carry the source's parameters. */
export function useApiUrl(): <R extends Route>(route: R, query?: Query<R>) => string {
  const { parameters } = useSource();
  return (route, query) => apiUrl(route, { ...query, ...parameters } as typeof query);
}
