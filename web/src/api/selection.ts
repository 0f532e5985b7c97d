import type { ViewState } from "../state/viewState";
import { kindEntry } from "./kinds";
import type { Kind, Selection } from "./types";

export const ANY_THREAD = { thread: "", thread_name: [], pool: [] } satisfies Selection;

/** The samples that the filters select. Every request starts from this. */
export function selectionOf(state: ViewState, kind: Kind = "cpu"): Selection {
  const { view, native, fold_inlined, from, to, thread, thread_name, pool, contains, subject, app } = state;
  const idle = kindEntry(kind).has_states && state.idle;
  return {
    kind,
    view,
    native,
    fold_inlined,
    idle,
    from,
    to,
    thread,
    thread_name,
    pool,
    contains,
    subject,
    app,
  };
}

/** The same filters over the charts' whole span, so that the selected range is seen in its context. */
export function chartSelectionOf(state: ViewState, kind: Kind = "cpu"): Selection {
  return { ...selectionOf(state, kind), from: state.zoom_from, to: state.zoom_to };
}

/** The focus that tables and exports follow. Only a top-down path selects whole stacks. */
export function stackFocusOf(state: ViewState): string {
  return state.graph === "top_down" ? state.focus : "";
}
