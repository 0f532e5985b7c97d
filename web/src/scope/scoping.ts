import type { Change } from "../state/viewState";

/** These are numbers within one scope, which would point at other things in the next. */
const NO_NUMBERED: Change = { event: "", call: null, lane: null, dump: null, first_row: "" };

/** The change to another scope. What is not named is left open. */
export function scopedTo(namespace: string, service = "", pod = ""): Change {
  return { ...NO_NUMBERED, namespace, service, pod, container: "" };
}

export function labelled(label: string[]): Change {
  return { ...NO_NUMBERED, label };
}
