/** The instant that relative windows count from. It stands still between refreshes, so that all views agree. */

import type { Instant, Milliseconds } from "../format/time";
import { createStore } from "./store";

export interface Clock {
  now: Instant;
  /** The number of refreshes so far. */
  revision: number;
}

export const clock = createStore<Clock>({ now: Date.now(), revision: 0 });

/** How far the server's clock is ahead of the browser's. */
let lead: Milliseconds = 0;

export function serverNow(): Instant {
  return Math.ceil((Date.now() + lead) / 1000) * 1000;
}

/** Moves relative windows up to the present, and has every view asked for again. */
export function refresh(): void {
  clock.set({ now: serverNow(), revision: clock.get().revision + 1 });
}

export function setClock(server: Instant): void {
  lead = server - Date.now();
  refresh();
}
