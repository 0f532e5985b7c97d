import type { ReactNode } from "react";
import { kindEntry } from "../api/kinds";
import { selectionOf } from "../api/selection";
import type { Kind, SubjectRow, Subjects } from "../api/types";
import { useView } from "../api/useView";
import { amountColumn } from "../components/Amount";
import { Loaded } from "../components/Feedback";
import { FIRST_ROWS, MoreRows } from "../components/MoreRows";
import { ShortName } from "../components/Name";
import { type Column, Table } from "../components/Table";
import { splitJavaName, splitPath } from "../format/names";
import { formatCount, formatDuration, formatWeight } from "../format/quantities";
import { matcherFor } from "../format/search";
import { navigate, useViewState } from "../state/navigation";

function Holders({ row, subjects }: { row: SubjectRow; subjects: Subjects }): ReactNode {
  const weighed = (name: string, total: number): string => `${name} (${formatWeight(total, subjects.unit)})`;
  const lines = {
    "Held in": row.held_in.map(({ method, total }) =>
      weighed(splitJavaName(method.name, "method").short, total),
    ),
    "Held by": row.holders.map(({ thread, total }) => weighed(thread, total)),
  };
  return Object.entries(lines)
    .filter(([, holders]) => holders.length > 0)
    .map(([label, holders]) => (
      <p key={label} className="holders clip muted small" title={holders.join("\n")}>
        {label} {holders.join(", ")}
      </p>
    ));
}

function columnsOf(subjects: Subjects): Column<SubjectRow>[] {
  const { subject, unit, aggregation } = kindEntry(subjects.kind);
  const name: Column<SubjectRow> = {
    label: subject ?? "Subject",
    cell: (row) => (
      <>
        <p className="name">
          <ShortName
            name={subject === "File or address" ? splitPath(row.name) : splitJavaName(row.name, "class")}
            title={row.name}
          />
        </p>
        <Holders row={row} subjects={subjects} />
      </>
    ),
  };
  if (unit !== "ns") {
    const label = unit === "bytes" && aggregation === "sum" ? "Allocated" : "Total";
    return [name, amountColumn(label, subjects, (row) => row.total)];
  }
  const isTimed = subjects.rows.every((row) => row.longest_ns !== null);
  const longest: Column<SubjectRow> = {
    label: "Longest",
    width: 70,
    cell: (row) => formatDuration(row.longest_ns ?? 0),
  };
  return [
    name,
    {
      label: isTimed ? "Waits" : "Samples",
      width: isTimed ? 56 : 70,
      cell: (row) => formatCount(row.samples),
    },
    ...(isTimed ? [longest] : []),
    amountColumn("Waited", subjects, (row) => row.total),
  ];
}

/** Weight by address, file or class. Choosing a row filters the page, and leaves the other rows listed. */
export function SubjectTable({ kind }: { kind: Kind }): ReactNode {
  const state = useViewState();
  const view = useView("subjects", {
    ...selectionOf(state, kind),
    subject: "",
    limit: state.rows ?? FIRST_ROWS,
  });
  const matches = matcherFor(state.search);
  return (
    <Loaded view={view}>
      {(subjects) => (
        <Table
          name={kindEntry(kind).subject ?? "Subject"}
          columns={columnsOf(subjects)}
          rows={subjects.rows}
          keyOf={(row) => row.name}
          chosen={state.subject}
          onChoose={({ name }) => navigate({ subject: name === state.subject ? "" : name })}
          matches={(row) => matches(row.name)}
        >
          <MoreRows shown={subjects.rows.length} count={subjects.row_count} />
        </Table>
      )}
    </Loaded>
  );
}
