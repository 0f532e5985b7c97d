import type { ReactNode } from "react";
import type { Flow, FlowMethod } from "../api/types";
import { MoreRows } from "../components/MoreRows";
import { Name } from "../components/Name";
import { Panel } from "../components/Panel";
import { SearchField } from "../components/SearchField";
import { type Column, Table } from "../components/Table";
import { formatCount, formatDuration } from "../format/quantities";
import { adjust, useViewState } from "../state/navigation";
import type { ViewState } from "../state/viewState";
import type { FlowControls } from "./useFlow";

type Order = ViewState["order"];

const FIGURES: { order: Exclude<Order, "name">; label: string; hint?: string; isEstimated?: true }[] = [
  { order: "calls", label: "Calls" },
  {
    order: "base",
    label: "Base",
    hint: "Its own time, with that of callees that are not traced",
    isEstimated: true,
  },
  {
    order: "cumulative",
    label: "Cumulative",
    hint: "With its callees. Recursion counts once",
    isEstimated: true,
  },
  { order: "mean", label: "Mean" },
  { order: "p50", label: "Median" },
  { order: "p90", label: "p90" },
  { order: "p99", label: "p99" },
  { order: "max", label: "Max", isEstimated: true },
];

function figureOf(row: FlowMethod, order: Exclude<Order, "name">): ReactNode {
  const figure = order === "calls" ? row.calls : row[`${order}_ns`];
  if (figure === null)
    return (
      <span className="muted" title="Some of its calls are known only in sum">
        –
      </span>
    );
  return order === "calls" ? formatCount(figure) : formatDuration(figure);
}

export function MethodsPanel({ flow, controls }: { flow: Flow; controls: FlowControls }): ReactNode {
  const { order, reverse } = useViewState();
  const sorting = (by: Order): Pick<Column<FlowMethod>, "sorted" | "onSort"> => ({
    sorted: by !== order ? undefined : reverse === (by === "name") ? "descending" : "ascending",
    onSort: () => adjust({ order: by, reverse: by === order && !reverse }),
  });
  const figures = FIGURES.filter((figure) => flow.exact || figure.isEstimated).map(
    ({ order: by, label, hint }) => ({
      label,
      hint,
      width: by === "cumulative" || by === "calls" ? 96 : 74,
      cell: (row: FlowMethod) => figureOf(row, by),
      ...sorting(by),
    }),
  );
  const header = (
    <>
      <h2>Method statistics</h2>
      <span className="grow muted small clip">A row opens the method's slowest call.</span>
      <SearchField placeholder="Search methods" />
    </>
  );
  return (
    <Panel name="Method statistics" header={header}>
      <Table
        name="Methods"
        columns={[{ label: "Method", cell: (row) => <Name of={row} />, ...sorting("name") }, ...figures]}
        rows={flow.methods}
        keyOf={(row) => row.name}
        chosen={controls.selected.data?.method.name}
        onChoose={({ slowest }) => slowest && controls.open(slowest)}
      >
        <MoreRows shown={flow.methods.length} count={flow.method_count} />
      </Table>
    </Panel>
  );
}
