import type { Query, Route } from "./types";

export const NO_ANSWER = "Jetlag does not answer. Check that it is still running.";

/** Why there is no answer, in a sentence for the user. */
export class Refusal extends Error {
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

/** Hears `unauthorised` whenever the server wants a token that it was not given. */
export const refusals = new EventTarget();

export function refusalOf(status: number, body: { error?: string; longest_ns?: number } | null): Refusal {
  if (status === 401) refusals.dispatchEvent(new Event("unauthorised"));
  return new Refusal(body?.error ?? `Jetlag answered with status ${status}.`, body?.longest_ns);
}

let unanswered = 0;

export function isAwaitingAnswers(): boolean {
  return unanswered > 0;
}

/** Resolves to a good response, or rejects with a `Refusal`. */
export async function request(url: string, options: RequestInit): Promise<Response> {
  unanswered += 1;
  const response = await fetch(url, options).catch(() => null);
  unanswered -= 1;
  if (!response) throw new Refusal(NO_ANSWER);
  if (response.ok) return response;
  throw refusalOf(response.status, await response.json().catch(() => null));
}

export async function fetchJson(url: string, signal?: AbortSignal): Promise<unknown> {
  return (await request(url, { signal })).json();
}
