import type { ReactNode } from "react";
import type { Diff, Difference, DiffRow } from "../../api/types";
import { Segmented } from "../../components/Controls";
import { Placeholder } from "../../components/Feedback";
import { MoreRows } from "../../components/MoreRows";
import { Name } from "../../components/Name";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { adjust, navigate, useViewState } from "../../state/navigation";
import type { ViewState } from "../../state/viewState";
import { formatChange, formatDistance, formatTrend, formatValue, presenceOf, trendOf } from "./difference";

export function figureOf({ sort, code }: ViewState): "app_self" | "self" | "total" {
  if (sort === "total") return "total";
  return code === "application" ? "app_self" : "self";
}

/** A change within the noise gets no badge, because a rare method can be missing from one side by chance. */
function Badge({ row, difference }: { row: DiffRow; difference: Difference }): ReactNode {
  const text = difference.significant && (presenceOf(row.total) ?? formatTrend(difference));
  return text && <span className="badge">{text}</span>;
}

export function DiffTable({ diff }: { diff: Diff }): ReactNode {
  const state = useViewState();
  const figure = figureOf(state);
  const column = (
    label: string,
    hint: string,
    text: (difference: Difference) => string,
  ): Column<DiffRow> => ({
    label,
    hint,
    width: diff.normalise === "share" ? 68 : 92,
    cell: (row) => (
      <span className={`trend-${trendOf(row[figure])} ${label === "Change" ? "change" : ""}`}>
        {text(row[figure])}
      </span>
    ),
  });
  const columns: Column<DiffRow>[] = [
    {
      label: "Method",
      cell: (row) => (
        <span className={`row trend-${trendOf(row[figure])}`}>
          <Name of={row} />
          <Badge row={row} difference={row[figure]} />
        </span>
      ),
    },
    column("Before", "", ({ before }) => formatValue(before, diff)),
    column("After", "", ({ after }) => formatValue(after, diff)),
    column(
      "Change",
      diff.normalise === "share"
        ? "Against the methods that did not change, in percentage points of Before"
        : "",
      (difference) => formatChange(difference, diff),
    ),
    column(
      "Noise",
      "How far two runs of one program may differ",
      ({ noise }) => `±${formatDistance(noise, diff)}`,
    ),
  ];
  const header = (
    <>
      <Segmented
        label="Code"
        value={state.code}
        onChange={(code) => navigate({ code })}
        options={[
          {
            value: "application",
            label: "Application",
            hint: "Self holds what a method asked of the JDK and libraries",
          },
          { value: "all", label: "All code" },
        ]}
      />
      <Segmented
        label="Figure"
        value={figure === "total" ? "total" : "self"}
        onChange={(sort) => navigate({ sort })}
        options={[
          { value: "self", label: "Self" },
          { value: "total", label: "Total", hint: "With its callees" },
        ]}
      />
    </>
  );
  const rows = diff.rows.filter((row) => row[figure].before + row[figure].after > 0);
  return (
    <Panel name="Changes" header={header}>
      {rows.length === 0 ? (
        <Placeholder>
          No stack has an application frame. Choose All code, or name the application's packages.
        </Placeholder>
      ) : (
        <Table
          name="Changes"
          columns={columns}
          rows={rows}
          keyOf={({ name }) => name}
          chosen={state.chosen}
          onChoose={({ name }) => adjust({ chosen: name === state.chosen ? "" : name })}
          choosesOnArrow
        >
          {rows.length === diff.rows.length && <MoreRows shown={rows.length} count={diff.row_count} />}
        </Table>
      )}
    </Panel>
  );
}
