import type { ReactNode } from "react";
import type { Flow, Repetition } from "../api/types";
import { Placeholder } from "../components/Feedback";
import { MoreRows } from "../components/MoreRows";
import { Panel } from "../components/Panel";
import { type Column, Table } from "../components/Table";
import { formatCount, formatDuration } from "../format/quantities";
import { useViewState } from "../state/navigation";
import { brief, listed, times } from "./labels";
import type { FlowControls } from "./useFlow";

const COLUMNS: Column<Repetition>[] = [
  {
    label: "Rounds",
    hint: "Of the longest run",
    width: 76,
    cell: ({ count, least_count }) => (
      <strong
        className="rounds"
        title={least_count < count ? `The shortest run has ${formatCount(least_count)}` : undefined}
      >
        {times(count)}
      </strong>
    ),
  },
  {
    label: "Calls",
    cell: ({ pattern, caller }) => (
      <span title={[...pattern, `in ${caller?.name ?? "a method that is not traced"}`].join("\n")}>
        {listed(pattern)} {caller && <span className="muted">in {brief(caller.name)}</span>}
      </span>
    ),
  },
  { label: "Runs", hint: "How often the loop ran", width: 56, cell: ({ runs }) => formatCount(runs) },
  {
    label: "Time",
    hint: "Of all runs",
    width: 68,
    cell: ({ cumulative_ns }) => formatDuration(cumulative_ns),
  },
];

export function RepetitionsPanel({ flow, controls }: { flow: Flow; controls: FlowControls }): ReactNode {
  const { call } = useViewState();
  const keyOf = ({ example }: Repetition): string => `${example.id} ${example.duration_ns}`;
  const chosen = flow.repetitions.find(({ example }) => example.id === call);
  return (
    <Panel name="Repetitions">
      {flow.repetitions.length === 0 ? (
        <Placeholder>
          {flow.exact ? "No call repeats here." : "Samples cannot tell one long call from many short ones."}
        </Placeholder>
      ) : (
        <Table
          name="Repetitions"
          columns={COLUMNS}
          rows={flow.repetitions}
          keyOf={keyOf}
          chosen={chosen && keyOf(chosen)}
          onChoose={({ example }) => controls.open(example, { fold: true })}
        >
          <MoreRows shown={flow.repetitions.length} count={flow.repetition_count} />
        </Table>
      )}
    </Panel>
  );
}
