/** Whether the server has a store, and whether the user may read from it. */

import { authEvents, fetchJson, request } from "../api/client";
import type { Session } from "../api/types";
import { parseInstant } from "../format/time";
import { setClock } from "./clock";
import { createStore, useStore } from "./store";

/** Null until the server has answered. */
export const session = createStore<Session | null>(null);

export function useSession(): Session {
  const known = useStore(session);
  if (!known) throw new Error("The session is used before it has loaded.");
  return known;
}

function begin(answer: Session): void {
  setClock(parseInstant(answer.now));
  session.set(answer);
}

function end(): void {
  const known = session.get();
  if (known?.may_read) session.set({ ...known, needs_token: true, may_read: false });
}

authEvents.addEventListener("unauthorised", end);

export async function loadSession(): Promise<void> {
  begin(await fetchJson("api/session"));
}

export async function signIn(token: string): Promise<void> {
  const headers = { "Content-Type": "application/json" };
  const response = await request("api/session", { method: "POST", headers, body: JSON.stringify({ token }) });
  begin(await response.json());
}

export async function signOut(): Promise<void> {
  await request("api/session", { method: "DELETE" });
  end();
}
