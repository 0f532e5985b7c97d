import type { ReactNode } from "react";
import type { Incident, MemoryTrouble, Suspect } from "../../api/types";
import { Prose } from "../../components/Prose";
import { type Column, Table } from "../../components/Table";
import { formatCount } from "../../format/quantities";
import { navigate } from "../../state/navigation";
import { NO_FOCUS } from "../../state/viewState";
import { Ago } from "../health/Ago";
import { describeStatus, StatusBadges } from "../health/TargetDetails";
import { Step } from "./Step";

export const TROUBLES: Record<MemoryTrouble, { label: string; tone: "danger" | "warning" | "good" }> = {
  oom_kill: { label: "OOM kill", tone: "danger" },
  out_of_memory_error: { label: "OutOfMemoryError", tone: "danger" },
  near_limit: { label: "Near a limit", tone: "warning" },
  growing: { label: "Growing", tone: "warning" },
  unchecked: { label: "Not fully checked", tone: "warning" },
  clear: { label: "Within limits", tone: "good" },
  not_recorded: { label: "No readings", tone: "warning" },
};

const LOCATIONS = { heap: "in the heap", outside_heap: "outside the heap" };

const COLUMNS: Column<Suspect>[] = [
  {
    label: "JVM",
    cell: ({ status: { pod, service, container, pid } }) => (
      <span title={pod}>
        {pod || service}{" "}
        <span className="muted small">
          {container} {pid !== null && `pid ${pid}`}
        </span>
      </span>
    ),
  },
  {
    label: "Status",
    cell: ({ status }) => (
      <StatusBadges
        {...status}
        crash={status.crash.filter((context) => status.end || context !== "container_restarted")}
      />
    ),
  },
  {
    label: "Memory",
    cell: ({ verdict: { trouble, place } }) => `${TROUBLES[trouble].label} ${place ? LOCATIONS[place] : ""}`,
  },
  {
    label: "Started",
    width: 96,
    cell: ({ status }) => status.jvm_started && <Ago time={status.jvm_started} />,
  },
  { label: "Ended", width: 96, cell: ({ status }) => (status.end ? <Ago time={status.end.time} /> : "–") },
];

export function Suspects({ incident, chosen }: { incident: Incident; chosen: Suspect }): ReactNode {
  const { suspects, suspect_count } = incident;
  const unlisted = suspect_count - suspects.length;
  return (
    <Step name="Status and restarts" hint="The steps below are of the chosen JVM." className="suspects">
      <Table
        name="JVMs"
        columns={COLUMNS}
        rows={suspects}
        keyOf={({ id }) => id}
        chosen={chosen.id}
        onChoose={({ id }) => navigate({ ...NO_FOCUS, jvm: id })}
      />
      <p className="panel-footer">
        <Prose text={describeStatus(chosen.status)} />
        {unlisted > 0 &&
          ` Narrow the scope to list ${formatCount(unlisted)} more JVMs, which fared no worse.`}
      </p>
    </Step>
  );
}
