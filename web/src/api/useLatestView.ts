import { useEffect, useRef, useState } from "react";
import { fetchJson, type Refusal } from "./client";
import type { View } from "./useView";

interface Outcome<Data> {
  url: string | null;
  data: Data | null;
  error: Refusal | null;
}

/**
 * Unlike `useView`, it lets a stale request finish and then asks for the latest. A moving view so gets a
 * steady stream of pictures, where cancelling would give it none.
 *
 * `extra` is added to the answer, and `fits` says whether an earlier answer's still serves.
 */
export function useLatestView<Data>(
  url: string | null,
  extra?: Partial<Data>,
  fits?: (data: Data) => boolean,
): View<Data> {
  const [outcome, setOutcome] = useState<Outcome<Data>>({ url: null, data: null, error: null });
  const isAsking = useRef(false);
  const isCurrent = outcome.url === url && (!outcome.data || !fits || fits(outcome.data));

  useEffect(() => {
    if (isCurrent || url === null || isAsking.current) return;
    isAsking.current = true;
    function settle(data: Data | null, error: Refusal | null): void {
      isAsking.current = false;
      setOutcome({ url, data, error });
    }
    fetchJson(url).then(
      (answer) => settle({ ...(answer as Data), ...extra }, null),
      (error: Refusal) => settle(null, error),
    );
  });

  return {
    data: outcome.data,
    error: isCurrent ? outcome.error : null,
    loading: !isCurrent,
    retry: () => setOutcome({ url: null, data: null, error: null }),
  };
}
