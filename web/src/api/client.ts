import type { Query, Route } from "./types";

export const NO_ANSWER = "Jetlag does not answer. Check that it is still running.";

/** A failed request. The message is a sentence for the user. */
export class ApiError extends Error {
  /** Set when a shorter range would be answered. */
  readonly longest_ns: number | null;

  constructor(message: string, longest_ns: number | null = null) {
    super(message);
    this.longest_ns = longest_ns;
  }
}

export function apiUrl<R extends Route>(route: R, query: Query<R> | undefined): string {
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries(query ?? {})) {
    for (const item of [value].flat()) {
      if (item !== null && item !== undefined && item !== "") parameters.append(key, String(item));
    }
  }
  return `api/${route}?${parameters}`;
}

/** Dispatches `unauthorised` when the server answers 401. */
export const authEvents = new EventTarget();

export function apiErrorOf(status: number, body: { error?: string; longest_ns?: number } | null): ApiError {
  if (status === 401) authEvents.dispatchEvent(new Event("unauthorised"));
  return new ApiError(body?.error ?? `Jetlag answered with status ${status}.`, body?.longest_ns);
}

/** Resolves to a good response, or rejects with a `ApiError`. */
export async function request(url: string, options: RequestInit): Promise<Response> {
  const response = await fetch(url, options).catch(() => null);
  if (!response) throw new ApiError(NO_ANSWER);
  if (response.ok) return response;
  throw apiErrorOf(response.status, await response.json().catch(() => null));
}

export async function fetchJson<Body>(url: string, signal?: AbortSignal): Promise<Body> {
  return (await request(url, { signal })).json();
}
