import type { ReactNode } from "react";
import type { CollectorFreshness, Problem } from "../../api/types";
import { Placeholder } from "../../components/Feedback";
import { Panel } from "../../components/Panel";
import { Prose } from "../../components/Prose";
import { type Column, Table } from "../../components/Table";
import { formatCount } from "../../format/quantities";
import { Ago } from "./Ago";
import { OUTCOMES } from "./labels";

const PROBLEM_COLUMNS: Column<Problem>[] = [
  {
    label: "Outcome",
    cell: ({ outcome }) => (
      <span className={`badge ${OUTCOMES[outcome].tone}`} title={OUTCOMES[outcome].meaning}>
        {OUTCOMES[outcome].label}
      </span>
    ),
  },
  {
    label: "Service",
    cell: ({ namespace, service }) => (
      <>
        {service} <span className="muted small">{namespace || "Unknown"}</span>
      </>
    ),
  },
  { label: "Reason", cell: ({ reason }) => <Prose text={reason} /> },
  { label: "Batches", width: 70, cell: ({ batches }) => formatCount(batches) },
  { label: "Latest", width: 96, cell: ({ last }) => <Ago time={last} /> },
];

export function Problems({ problems }: { problems: Problem[] }): ReactNode {
  return (
    <Panel name="Reasons" className="problems">
      <Table
        name="Reasons"
        columns={PROBLEM_COLUMNS}
        rows={problems}
        keyOf={({ outcome, namespace, service, reason }) => [outcome, namespace, service, reason].join("/")}
      >
        {problems.length === 0 && <Placeholder>No batch was lost or turned away in this window.</Placeholder>}
      </Table>
    </Panel>
  );
}

const COLLECTOR_COLUMNS: Column<CollectorFreshness>[] = [
  { label: "Collector", cell: ({ name }) => <span title={name}>{name}</span> },
  {
    label: "State",
    width: 70,
    cell: ({ is_stale }) => (
      <span className={is_stale ? "badge danger" : "badge good"}>{is_stale ? "Silent" : "Fresh"}</span>
    ),
  },
  { label: "Last heard", width: 96, cell: ({ last_seen }) => <Ago time={last_seen} /> },
];

export function Collectors({ collectors }: { collectors: CollectorFreshness[] }): ReactNode {
  const silentFirst = collectors.toSorted((one, other) => Number(other.is_stale) - Number(one.is_stale));
  return (
    <Panel name="Collectors">
      <Table name="Collectors" columns={COLLECTOR_COLUMNS} rows={silentFirst} keyOf={({ name }) => name}>
        {collectors.length === 0 && <Placeholder>No collector has been heard from.</Placeholder>}
      </Table>
    </Panel>
  );
}
