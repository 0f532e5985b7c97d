import { useEffect, useState } from "react";
import { apiUrl, fetchJson } from "./client";
import type { Answer, Query, Route } from "./types";

export interface View<Data> {
  /** While `loading`, the answer to the previous request. */
  data: Data | null;
  error: string | null;
  loading: boolean;
  retry: () => void;
}

interface Outcome {
  url: string | null;
  data: unknown;
  error: string | null;
}

const NOTHING: Outcome = { url: null, data: null, error: null };
const REMEMBERED_ANSWERS = 48;

/** A recording never changes, so going back needs no request. */
const answers = new Map<string, unknown>();

function remember(url: string, data: unknown): void {
  answers.set(url, data);
  const [oldest] = answers.keys();
  if (answers.size > REMEMBERED_ANSWERS && oldest !== undefined) answers.delete(oldest);
}

/** Asks for a view, and cancels the request once it is stale. A null query asks for nothing. */
export function useView<R extends Route>(route: R, query?: Query<R> | null): View<Answer<R>> {
  const url = query === null ? null : apiUrl(route, query);
  const [outcome, setOutcome] = useState(NOTHING);
  const settled = outcome.url === url;
  if (!settled && url === null) setOutcome(NOTHING);
  if (!settled && url !== null && answers.has(url)) setOutcome({ url, data: answers.get(url), error: null });

  useEffect(() => {
    if (settled || url === null) return;
    const request = new AbortController();
    fetchJson(url, request.signal).then(
      (data) => {
        remember(url, data);
        if (!request.signal.aborted) setOutcome({ url, data, error: null });
      },
      (error: Error) => {
        if (!request.signal.aborted) setOutcome({ url, data: null, error: error.message });
      },
    );
    return () => request.abort();
  }, [url, settled]);

  return {
    data: outcome.data as Answer<R> | null,
    error: settled ? outcome.error : null,
    loading: !settled,
    retry: () => setOutcome(NOTHING),
  };
}
