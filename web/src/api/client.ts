import type { Query, Route } from "./types";

export function apiUrl<R extends Route>(route: R, query: Query<R> | undefined): string {
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries(query ?? {})) {
    for (const item of [value].flat()) {
      if (item !== null && item !== undefined && item !== "") parameters.append(key, String(item));
    }
  }
  return `api/${route}?${parameters}`;
}

/** Resolves to the answer's JSON, or rejects with a sentence for the user. */
export async function fetchJson(url: string, signal: AbortSignal): Promise<unknown> {
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error("Jetlag does not answer. Check that it is still running.");
  });
  if (response.ok) return response.json();
  const refusal: { error?: string } | null = await response.json().catch(() => null);
  throw new Error(refusal?.error ?? `Jetlag answered with status ${response.status}.`);
}
