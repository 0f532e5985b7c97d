import type { ReactNode } from "react";
import type { Top, TopRow } from "../api/types";
import { selfOf } from "../api/useTop";
import { amountColumn } from "../components/Amount";
import { Placeholder } from "../components/Feedback";
import { MoreRows } from "../components/MoreRows";
import { Name } from "../components/Name";
import { type Column, Table } from "../components/Table";
import { formatFigure, type Weight } from "../format/quantities";
import { matcherFor } from "../format/search";
import { NameWithSource } from "../source/SourceLink";
import { adjust, navigate, useViewState } from "../state/navigation";
import type { ViewState } from "../state/viewState";
import { chooseMethod } from "./choice";

const GROUP_LABELS = { method: "Method", class: "Class", package: "Package" };

function sortable(column: Column<TopRow>, sort: ViewState["sort"], state: ViewState): Column<TopRow> {
  const active = state.sort === sort;
  const direction = (sort === "name") === state.reverse ? "descending" : "ascending";
  const onSort = (): void => navigate({ sort, reverse: active && !state.reverse });
  return { ...column, sorted: active ? direction : undefined, onSort };
}

function columnsOf(top: Top, applicationOnly: boolean, state: ViewState): Column<TopRow>[] {
  const effective_samples = top.effective_samples && (top.effective_samples * top.focused) / top.total;
  const whole = { total: top.focused, unit: top.unit, effective_samples };
  const name: Column<TopRow> = {
    label: GROUP_LABELS[state.group],
    cell: (row) =>
      state.group === "method" ? <NameWithSource of={row} /> : <Name of={row} level={state.group} />,
  };
  const first = [
    sortable(name, "name", state),
    sortable(
      amountColumn<TopRow>(
        "Self",
        whole,
        (row) => selfOf(row, applicationOnly),
        (row) => row.inlined_self,
      ),
      "self",
      state,
    ),
  ];
  const total = sortable(
    amountColumn("Total", whole, (row) => row.total),
    "total",
    state,
  );
  const cpu = top.cpu_source;
  if (!cpu) return [...first, total];

  const cpuColumn = (
    label: string,
    weightOf: (figures: NonNullable<TopRow["cpu"]>) => Weight,
  ): Column<TopRow> => ({
    label,
    hint: `CPU ${cpu.unit === "samples" ? "samples" : "time"} from ${cpu.source}`,
    width: 80,
    cell: (row) => <span className="muted">{formatFigure(row.cpu ? weightOf(row.cpu) : 0, cpu.unit)}</span>,
  });
  return [
    ...first,
    cpuColumn("Self CPU", (figures) => selfOf(figures, applicationOnly)),
    total,
    sortable(
      cpuColumn("Total CPU", (figures) => figures.total),
      "cpu",
      state,
    ),
  ];
}

export function TopTable({ top, applicationOnly }: { top: Top; applicationOnly: boolean }): ReactNode {
  const state = useViewState();
  const matches = matcherFor(state.search);

  function choose({ name }: TopRow): void {
    if (state.group === "method") chooseMethod(state, name);
    else adjust({ chosen: name === state.chosen ? "" : name });
  }

  return (
    <Table
      name="Top Table"
      columns={columnsOf(top, applicationOnly, state)}
      rows={top.rows}
      keyOf={(row) => row.name}
      chosen={state.chosen}
      onChoose={choose}
      choosesOnArrow
      matches={(row) => matches(row.name)}
    >
      {top.rows.length === 0 && <Placeholder>No selected stack follows the focused path.</Placeholder>}
      <MoreRows shown={top.rows.length} count={top.row_count} />
    </Table>
  );
}
