import type { Flame, Query, Report, Route, Top } from "../api/types";

const text = document.getElementById("report")?.textContent;

/** Set in an exported page, which holds its views and has no server. */
export const EMBEDDED_REPORT: Report | null = text ? JSON.parse(text) : null;

/** The export holds each table whole, with the order that the server gives its rows for each column. */
function tableOf(report: Report, query: Query<"top">): Top {
  const group = query.group ?? "method";
  const table = report[group];
  const rows = report.orders[group][query.sort ?? "app_self"]
    .flatMap((position) => table.rows[position] ?? [])
    .filter((row) => !query.application_only || row.category === "application");
  if (query.reverse) rows.reverse();
  return { ...table, rows: rows.slice(0, query.limit ?? undefined), row_count: rows.length };
}

/** Picks the view that a request asks for. `useGraph` focuses and searches a graph, as it does with a server. */
export function answerFrom(report: Report, route: Route, query: unknown): Flame | Top {
  if (route === "top") return tableOf(report, query as Query<"top">);
  return ((query as Query<"flame">).direction === "callers" && report.leaf_first) || report.top_down;
}
