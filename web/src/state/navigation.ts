/** Keeps the view state and the browser's history in step. */

import { clock, refresh } from "./clock";
import { session } from "./session";
import { createStore, useStore } from "./store";
import {
  applyChange,
  type Change,
  changesAnything,
  formatState,
  parseState,
  type ViewState,
} from "./viewState";
import { withStableWindow } from "./window";

const current = createStore(parseState(location.search));

function commit(state: ViewState, method: "pushState" | "replaceState"): void {
  current.set(state);
  history[method](null, "", formatState(state));
}

// Going back should not undo a choice of theme.
addEventListener("popstate", () => {
  commit({ ...parseState(location.search), theme: current.get().theme }, "replaceState");
});

export function useViewState(): ViewState {
  return useStore(current);
}

export function stateAfter(state: ViewState, change: Change): ViewState {
  const changed = applyChange(state, change);
  return session.get()?.has_store ? withStableWindow(changed, clock.get().now) : changed;
}

/** A step that the back button undoes. */
export function navigate(change: Change): void {
  // "The last hour" means the one before it was chosen, however long the page has been open.
  if (change.since !== undefined) refresh();
  if (changesAnything(current.get(), change)) commit(stateAfter(current.get(), change), "pushState");
}

/** A change too small for the history, such as a letter typed or a row chosen. */
export function adjust(change: Change): void {
  if (changesAnything(current.get(), change)) commit(stateAfter(current.get(), change), "replaceState");
}

/** With a store, an address that names neither a page nor any data leads to the fleet. */
export function openFirstPage(): void {
  if (!session.get()?.has_store) return;
  const state = current.get();
  const isBare = state.page === "overview" && !state.namespace && !state.recording;
  commit(withStableWindow(isBare ? { ...state, page: "fleet" } : state, clock.get().now), "replaceState");
}
