import type { ViewState } from "../state/viewState";
import type { Kind, Selection } from "./types";

export const ANY_THREAD = { thread: "", thread_name: [], pool: [] } satisfies Selection;

/** The samples that the filters select. Every request starts from this. */
export function selectionOf(state: ViewState, kind: Kind = "cpu"): Selection {
  const { view, native, fold_inlined, from, to, thread, thread_name, pool, contains, subject, app } = state;
  const idle = kind === "wall" && state.idle;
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

/** The same samples over the time that the charts show, which holds the range in its context. */
export function chartSelectionOf(state: ViewState, kind: Kind = "cpu"): Selection {
  return { ...selectionOf(state, kind), from: state.zoom_from, to: state.zoom_to };
}

/** Only a path from the roots says which stacks a table or an export should keep. */
export function stackFocusOf(state: ViewState): string {
  return state.graph === "top_down" ? state.focus : "";
}
