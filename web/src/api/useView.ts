import { keepPreviousData, skipToken, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Milliseconds } from "../format/time";
import { answerFrom, EMBEDDED_REPORT } from "../report/embedded";
import { type ApiError, fetchJson } from "./client";
import { useApiUrl, useSource } from "./source";
import type { Answer, Query, Route } from "./types";

export interface View<Data> {
  /** While `loading`, the answer to the previous request. */
  data: Data | null;
  error: ApiError | null;
  loading: boolean;
  retry: () => void;
}

/** Late batches and the retention change the store's answers, even for a fixed window. */
const STORE_CACHE_TIME: Milliseconds = 10_000;
/** A file's answers never change. They are dropped only to free memory. */
const FILE_CACHE_TIME: Milliseconds = 120_000;

/** Its null data also replaces the previous answer, which would otherwise show during the next request. */
const NO_REQUEST = { queryKey: [], queryFn: skipToken, initialData: null } as const;

export function viewOf<Data>({ data, error, isFetching, refetch }: UseQueryResult<Data | null>): View<Data> {
  return {
    data: error ? null : (data ?? null),
    error: isFetching ? null : error,
    loading: isFetching,
    retry: () => refetch(),
  };
}

/** Requests a view, and cancels the request once no component needs it. A null query requests nothing. */
export function useView<R extends Route>(route: R, query?: Query<R> | null): View<Answer<R>> {
  const { window, revision } = useSource();
  const url = useApiUrl()(route, query ?? undefined);
  const result = useQuery<Answer<R> | null>(
    query === null
      ? NO_REQUEST
      : {
          queryKey: [url, revision],
          queryFn: ({ signal }) =>
            EMBEDDED_REPORT
              ? (answerFrom(EMBEDDED_REPORT, route, query) as Answer<R>)
              : fetchJson(url, signal),
          placeholderData: keepPreviousData,
          gcTime: window ? STORE_CACHE_TIME : FILE_CACHE_TIME,
          ...(window && { staleTime: STORE_CACHE_TIME }),
        },
  );
  return viewOf(result);
}

/**
 * For a view that pans and zooms. It lets an outdated request finish and only then sends the latest,
 * because cancelling would show no picture until the movement stops. `extra` is merged into the answer.
 */
export function useLatestView<R extends Route, Extra extends object = object>(
  route: R,
  query: Query<R> | null,
  extra?: Extra,
): View<Answer<R> & Extra> {
  const apiUrl = useApiUrl();
  const latest = { url: query && apiUrl(route, query), revision: useSource().revision, extra };
  const [sent, setSent] = useState(latest);
  const { url } = sent;
  const result = useQuery<(Answer<R> & Extra) | null>({
    queryKey: [sent],
    queryFn:
      url === null
        ? skipToken
        : async ({ signal }) => Object.assign(await fetchJson<Answer<R> & Extra>(url, signal), sent.extra),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  if (!result.isFetching && query !== null && JSON.stringify(sent) !== JSON.stringify(latest))
    setSent(latest);
  return viewOf(result);
}
