/** The time that is asked of the store. It plays the part of a recording's range. */

import {
  formatTimestamp,
  type Instant,
  type Milliseconds,
  parseWindowEdge,
  type TimeSpan,
} from "../format/time";
import type { Change, ViewState } from "./viewState";

export const USUAL_SINCE = "-15m";
const USUAL_LENGTH: Milliseconds = 15 * 60e3;

type Edges = Pick<ViewState, "since" | "until">;

/** Clears the fields that are positions within the window: offsets from its start, and indices of its events. */
export const NO_POSITIONS = {
  from: "",
  to: "",
  zoom_from: "",
  zoom_to: "",
  before_from: "",
  before_to: "",
  marked_from: "",
  marked_to: "",
  event: "",
  call: null,
  lane: null,
  dump: null,
} satisfies Change;

export function windowOf({ since, until }: Edges, now: Instant): TimeSpan {
  const to = parseWindowEdge(until, now) ?? now;
  return { from: parseWindowEdge(since, now) ?? to - USUAL_LENGTH, to };
}

export function isRelative({ since, until }: Edges): boolean {
  return until === "" || until.startsWith("-") || since.startsWith("-");
}

export function fixedWindow({ from, to }: TimeSpan): Change {
  return { since: formatTimestamp(from), until: formatTimestamp(to), live: false };
}

/** The change that makes a span the window, in whole seconds. */
export function showingWindow({ from, to }: TimeSpan): Change {
  const rounded = { from: Math.floor(from / 1000) * 1000, to: Math.ceil(to / 1000) * 1000 };
  return { ...NO_POSITIONS, ...fixedWindow(rounded) };
}

export function showingLast(since: string): Change {
  return { ...NO_POSITIONS, since: since === USUAL_SINCE ? "" : since, until: "" };
}

/** The change that keeps the window's length, and ends it now. */
export function showingPresent(edges: Edges, now: Instant): Change {
  const { from, to } = windowOf(edges, now);
  const minutes = Math.max(1, Math.ceil((to - from) / 60e3));
  const [unit, size] = Object.entries({ d: 1440, h: 60 }).find(([, size]) => minutes % size === 0) ?? [
    "m",
    1,
  ];
  return showingLast(`-${minutes / size}${unit}`);
}

/** Makes a relative window absolute once a position in it is chosen, so that the position does not move. */
export function withStableWindow(state: ViewState, now: Instant): ViewState {
  const hasPosition = Object.entries(NO_POSITIONS).some(
    ([name, none]) => state[name as keyof ViewState] !== none,
  );
  if (!hasPosition || state.recording || !isRelative(state)) return state;
  return { ...state, ...fixedWindow(windowOf(state, now)) };
}
