import type { ReactNode } from "react";
import type { Callee, CallSummary, Invocation } from "../api/types";
import { Amount } from "../components/Amount";
import { Failure, Placeholder } from "../components/Feedback";
import { Name } from "../components/Name";
import { Panel } from "../components/Panel";
import { type Column, Table } from "../components/Table";
import { formatCount, formatDuration, type Nanoseconds } from "../format/quantities";
import type { FlowControls } from "./useFlow";

/** A callee, or a part of the time that no listed callee has. */
type Part = Callee | { label: string; cumulative_ns: Nanoseconds };

function Parts({ call, open }: { call: Invocation; open: FlowControls["open"] }): ReactNode {
  const others = [
    { label: "Its own time", cumulative_ns: call.base_ns },
    { label: "Callees past the budget", cumulative_ns: call.unrecorded_ns },
  ];
  const parts: Part[] = [...call.callees, ...others.filter((part) => part.cumulative_ns > 0)];
  const columns: Column<Part>[] = [
    {
      label: "Callee",
      cell: (part) =>
        "label" in part ? <span className="muted">{part.label}</span> : <Name of={part.slowest.method} />,
    },
    {
      label: "Calls",
      width: 56,
      cell: (part) => "calls" in part && part.calls !== null && formatCount(part.calls),
    },
    {
      label: "Cumulative",
      width: 122,
      cell: (part) => <Amount weight={part.cumulative_ns} of={{ total: call.duration_ns, unit: "ns" }} />,
    },
  ];
  return (
    <Table
      name="Callees"
      columns={columns.filter(({ label }) => label !== "Calls" || call.of !== null)}
      rows={parts.sort((one, other) => other.cumulative_ns - one.cumulative_ns)}
      keyOf={(part) => ("label" in part ? part.label : String(part.slowest.id))}
      onChoose={(part) => "slowest" in part && open(part.slowest)}
    />
  );
}

function Step({
  label,
  to,
  open,
}: {
  label: string;
  to?: CallSummary | null;
  open: FlowControls["open"];
}): ReactNode {
  const title = to ? `${to.method.name}, ${formatDuration(to.duration_ns)}` : undefined;
  return (
    <button type="button" className="button" title={title} disabled={!to} onClick={() => to && open(to)}>
      {label}
    </button>
  );
}

export function InvocationPanel({ controls: { selected, open } }: { controls: FlowControls }): ReactNode {
  const call = selected.data;
  const header = (
    <>
      <h2 className="grow">Invocation</h2>
      {call?.of && (
        <span className="muted small number">
          Call {formatCount(call.ordinal ?? 0)} of {formatCount(call.of)}
        </span>
      )}
    </>
  );
  return (
    <Panel name="Invocation" header={header} className="invocation">
      {selected.error !== null && <Failure view={selected} />}
      {!call && selected.error === null && (
        <Placeholder>Choose a call, a method or a repetition.</Placeholder>
      )}
      {call && (
        <div className="loaded" aria-busy={selected.loading}>
          <div className="invocation-head column">
            <h3 className="row">
              <Name of={call.method} />
            </h3>
            <p className="row small muted">
              {call.callers[0] ? (
                <>
                  Called by <Name of={call.callers[0].method} />
                </>
              ) : (
                "No caller was recorded."
              )}
            </p>
            <div className="row small">
              <Step label="Show caller" to={call.callers[0]} open={open} />
              <Step label="Zoom to it" to={call} open={open} />
              <span className="grow" />
              <Step label="Previous" to={call.previous} open={open} />
              <Step label="Next" to={call.next} open={open} />
              <Step label="Slowest" to={call.slowest} open={open} />
            </div>
          </div>
          <Parts call={call} open={open} />
        </div>
      )}
    </Panel>
  );
}
