/** The chosen row or block: one name, which the table and the graph both highlight. */

import type { FlameMethod, Kind, MethodName } from "../api/types";
import { adjust } from "../state/navigation";
import type { Change, ViewState } from "../state/viewState";

export function rowNameOf(method: FlameMethod, group: ViewState["group"]): string {
  return group === "method" ? method.name : method[group];
}

/** In the graph of one method's callers and callees, choosing a row moves the graph to it. */
export function chooseMethod(state: ViewState, name: string): void {
  if (state.graph !== "method") adjust({ chosen: name === state.chosen ? "" : name, group: "method" });
  else adjust({ chosen: name, group: "method", method: name, focus: "", callers_focus: "" });
}

/** Leads to a kind's page with a method chosen, in a table that lists it. */
export function showingMethod(kind: Kind, { name, category }: MethodName): Change {
  const code = category === "application" ? "application" : "all";
  return { page: kind, chosen: name, code, ...(kind === "alloc" && { list: "methods" }) };
}
