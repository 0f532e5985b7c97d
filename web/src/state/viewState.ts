/** All that the page shows, as the query string holds it. Names follow the API's where it has them. */

import type { Kind } from "../api/types";
import { choice, count, type Field, flag, list, text, unchecked } from "./fields";

/** The pages that do not come from the server's table of kinds. */
export type FixedPage =
  | "overview"
  | "gc"
  | "threads"
  | "deadlocks"
  | "timeline"
  | "heatmap"
  | "flow"
  | "compare"
  | "fidelity"
  | "events"
  | "memory"
  | "fleet"
  | "targets"
  | "ingestion";
export type Page = FixedPage | Kind;

/** These stay when the page changes. */
const SHARED_FIELDS = {
  // The kinds are not loaded yet when the URL is read, so `usePage` checks this.
  page: unchecked<Page>("overview"),
  recording: text,
  cluster: text,
  namespace: text,
  service: text,
  pod: text,
  container: text,
  label: list,
  since: text,
  until: text,
  live: flag(false),
  from: text,
  to: text,
  zoom_from: text,
  zoom_to: text,
  thread: text,
  thread_name: list,
  pool: list,
  contains: list,
  view: choice("user", "expert", "machine"),
  native: flag(true),
  fold_inlined: flag(false),
  missing: flag(false),
  idle: flag(false),
  app: list,
  layout: choice("both", "table", "flame"),
  colour: list,
  height: count,
  depth: count,
  theme: choice("system", "light", "dark"),
};

/** These belong to one page. */
const PAGE_FIELDS = {
  subject: text,
  graph: choice("top_down", "leaf_first", "method"),
  method: text,
  focus: text,
  callers_focus: text,
  resolution: count,
  search: text,
  chosen: text,
  code: choice("application", "all"),
  group: choice("method", "class", "package"),
  sort: choice("self", "total", "cpu", "name"),
  reverse: flag(false),
  rows: count,
  list: choice("paths", "frames", "classes", "methods"),
  insight: text,
  jvm: text,
  tab: choice("ranking", "dumps"),
  rank: choice(
    "cpu",
    "allocated",
    "running",
    "runnable",
    "lock",
    "io",
    "waiting",
    "sleeping",
    "idle",
    "name",
  ),
  toggled: list,
  dump: count,
  events: choice("time", "cpu", "wall", "waits", "alloc"),
  event: text,
  marked_from: text,
  marked_to: text,
  pools: choice("open", "closed"),
  first_row: text,
  of: text,
  column_ms: count,
  type: text,
  where: list,
  largest: text,
  estimate: flag(false),
  fold: flag(false),
  call: count,
  lane: count,
  level: count,
  order: choice("cumulative", "base", "calls", "mean", "p50", "p90", "p99", "max", "name"),
  by: choice("cpu", "alloc", "gc", "lock", "name"),
  between: choice("ranges", "recordings", "pods", "labels"),
  normalise: choice("share", "time"),
  before_recording: text,
  before_from: text,
  before_to: text,
  before_pod: text,
  before_label: text,
  source: text,
  line: count,
  cost: text,
};

const FIELDS = { ...SHARED_FIELDS, ...PAGE_FIELDS };
const ENTRIES = Object.entries(FIELDS) as [keyof ViewState, Field<unknown>][];

export type ViewState = { [Name in keyof typeof FIELDS]: ReturnType<(typeof FIELDS)[Name]["read"]> };
export type Change = Partial<ViewState>;

export const WHOLE_RANGE: Change = { from: "", to: "" };
export const WHOLE_FLEET: Change = {
  cluster: "",
  namespace: "",
  service: "",
  pod: "",
  container: "",
  label: [],
};
export const ALL_THREADS: Change = { thread: "", thread_name: [], pool: [] };
export const NO_FOCUS: Change = { focus: "", callers_focus: "", resolution: null };
export const NO_FILTERS: Change = {
  ...WHOLE_RANGE,
  ...ALL_THREADS,
  ...NO_FOCUS,
  subject: "",
  contains: [],
  where: [],
};

export function parseState(search: string): ViewState {
  const parameters = new URLSearchParams(search);
  const values = ENTRIES.map(([name, field]) => [name, field.read(parameters.getAll(name))]);
  return Object.fromEntries(values);
}

export function formatState(state: ViewState): string {
  const pairs = ENTRIES.flatMap(([name, field]) => field.write(state[name]).map((value) => [name, value]));
  return `?${new URLSearchParams(pairs)}`;
}

/** A change that names a page, even the current one, resets the page's own fields. */
export function applyChange(state: ViewState, change: Change): ViewState {
  if (change.page === undefined) return { ...state, ...change };
  const fresh = Object.entries(PAGE_FIELDS).map(([name, field]) => [name, field.read([])]);
  return { ...state, ...Object.fromEntries(fresh), ...change };
}

export function changesAnything(state: ViewState, change: Change): boolean {
  return formatState(applyChange(state, change)) !== formatState(state);
}

export function toggle(values: string[], value: string): string[] {
  return values.includes(value) ? values.filter((other) => other !== value) : [...values, value];
}
