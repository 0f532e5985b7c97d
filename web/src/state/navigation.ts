/** Keeps the view state and the browser's history in step. */

import { useSyncExternalStore } from "react";
import {
  applyChange,
  type Change,
  changesAnything,
  formatState,
  parseState,
  type ViewState,
} from "./viewState";

let current = parseState(location.search);
const listeners = new Set<() => void>();

function commit(state: ViewState, method: "pushState" | "replaceState"): void {
  current = state;
  for (const listener of listeners) listener();
  history[method](null, "", formatState(state));
}

// Going back should not undo a choice of theme.
addEventListener("popstate", () => {
  commit({ ...parseState(location.search), theme: current.theme }, "replaceState");
});

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useViewState(): ViewState {
  return useSyncExternalStore(subscribe, () => current);
}

/** A step that the back button undoes. */
export function navigate(change: Change): void {
  if (changesAnything(current, change)) commit(applyChange(current, change), "pushState");
}

/** A change too small for the history, such as a letter typed or a row chosen. */
export function adjust(change: Change): void {
  if (changesAnything(current, change)) commit(applyChange(current, change), "replaceState");
}
