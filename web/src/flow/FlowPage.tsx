import type { ReactNode } from "react";
import type { CallSummary, Flow, Invocation } from "../api/types";
import { useView } from "../api/useView";
import { Segmented, Switch } from "../components/Controls";
import { EvidenceNotice, Loaded } from "../components/Feedback";
import { IconButton } from "../components/Icon";
import { FIRST_ROWS } from "../components/MoreRows";
import { Notes } from "../components/Prose";
import { formatCount, formatDuration, plural } from "../format/quantities";
import { navigate, useViewState } from "../state/navigation";
import { usePageKeys } from "../timeline/keys";
import { InvocationPanel } from "./InvocationPanel";
import { FLOW_KEYS } from "./keys";
import { brief } from "./labels";
import { MethodsPanel } from "./MethodsPanel";
import { RepetitionsPanel } from "./RepetitionsPanel";
import { Stripes } from "./Stripes";
import { type FlowControls, flowQuery, useFlow } from "./useFlow";
import "./Flow.css";

const ENDINGS: Partial<Record<Invocation["ending"], string>> = {
  threw: "ended by an exception",
  unfinished: "still running at the end",
};
/** Calls and threads are numbered anew for each source. */
const NO_SELECTED_CALL = { call: null, lane: null, level: null };

function Heading({ flow, controls: { zoom, showAll } }: { flow: Flow; controls: FlowControls }): ReactNode {
  const { fold, idle, lane, level } = useViewState();
  return (
    <div className="timeline-heading row small">
      <h1>Flow</h1>
      <span className={flow.exact ? "badge good" : "badge warning"} title={flow.source ?? undefined}>
        {flow.exact ? "Exact" : "Estimate"}
      </span>
      <p className="grow clip muted">
        {flow.calls !== null && `${plural(flow.calls, "call")} on `}
        {plural(flow.thread_count, "thread")}
        {Boolean(flow.summed_calls) && `, ${formatCount(flow.summed_calls ?? 0)} of the calls only in sum`}
      </p>
      {level !== null && (
        <button type="button" className="button" onClick={() => navigate({ level: null })}>
          Show {plural(level, "hidden level")}
        </button>
      )}
      {flow.has_trace && (
        <Segmented
          label="Source"
          options={[
            { value: "trace", label: "Trace", hint: "Every call of the traced methods" },
            { value: "samples", label: "Samples", hint: "An estimate for all methods" },
          ]}
          value={flow.exact ? "trace" : "samples"}
          onChange={(value) => navigate({ ...NO_SELECTED_CALL, estimate: value === "samples" })}
        />
      )}
      {flow.exact ? (
        <Switch
          checked={fold}
          hint="Fold repeated calls into a marker with their count"
          onChange={(checked) => navigate({ fold: checked })}
        >
          Detect repetitions
        </Switch>
      ) : (
        <Switch
          checked={idle}
          hint="Also draw threads that wait for work"
          onChange={(checked) => navigate({ ...NO_SELECTED_CALL, idle: checked })}
        >
          Idle time
        </Switch>
      )}
      <select
        className="field flow-thread"
        aria-label="Thread in view"
        value={lane ?? ""}
        onChange={({ target: { value } }) =>
          navigate({ lane: value === "" ? null : Number(value), level: null })
        }
      >
        <option value="">The busiest threads</option>
        {lane !== null && !flow.threads.some(({ key }) => key === lane) && (
          <option value={lane}>Another thread</option>
        )}
        {flow.threads.map(({ key, name }) => (
          <option key={key} value={key}>
            {name}
          </option>
        ))}
      </select>
      <span className="slider-group zoom row">
        <IconButton icon="minus" label="Twice the time" onClick={() => zoom.zoomBy(0.5)} />
        <IconButton icon="plus" label="Half the time" onClick={() => zoom.zoomBy(2)} />
      </span>
      <button type="button" className="button" onClick={showAll}>
        Show all
      </button>
    </div>
  );
}

function StatusLine({ call, isExact }: { call: Invocation | null; isExact: boolean }): ReactNode {
  const figure = (time: number): ReactNode => <strong>{(isExact ? "" : "≈ ") + formatDuration(time)}</strong>;
  return (
    <output className="flow-status panel-footer clip number" aria-label="Selected call">
      {call ? (
        <>
          <strong title={call.method.name}>{brief(call.method.name)}</strong> · base {figure(call.base_ns)} ·
          cumulative {figure(call.duration_ns)} · at {(call.start_ns / 1e9).toFixed(6)} s on{" "}
          {call.thread.name}
          {ENDINGS[call.ending] && ` · ${ENDINGS[call.ending]}`}
        </>
      ) : (
        "Click selects a call, and a double click opens it. The wheel zooms, and dragging pans."
      )}
    </output>
  );
}

function NotTraced({ flow }: { flow: Flow }): ReactNode {
  if (flow.not_traced.length === 0) return null;
  return (
    <details className="not-traced small">
      <summary className="link">Not traced: {formatCount(flow.not_traced.length)}</summary>
      <ul>
        {flow.not_traced.map(({ name, reason }) => (
          <li key={`${name} ${reason}`}>
            <code>{name}</code> <span className="muted">because {reason}</span>
          </li>
        ))}
      </ul>
    </details>
  );
}

export function FlowPage(): ReactNode {
  const state = useViewState();
  const { order: sort, reverse, search, rows } = state;
  const view = useView("flow", { ...flowQuery(state), sort, reverse, search, limit: rows ?? FIRST_ROWS });
  const controls = useFlow(view.data?.extent);
  const { zoom, selected } = controls;
  const call = selected.data;
  function open(other: CallSummary | null | undefined): void {
    if (other) controls.open(other);
  }
  usePageKeys(FLOW_KEYS, {
    level: (isCallee) => open(isCallee ? call?.callees[0]?.slowest : call?.callers[0]),
    step: (isNext) => open(isNext ? call?.next : call?.previous),
    slowest: () => open(call?.slowest),
    zoomTo: () => open(call),
    fold: () => navigate({ fold: !state.fold }),
    pan: (isDown) => zoom.panBy(isDown ? 0.25 : -0.25),
    zoom: (isOut) => zoom.zoomBy(isOut ? 0.5 : 2),
    whole: controls.showAll,
    clear: () => controls.select(null),
  });
  return (
    <Loaded view={view} className="flow">
      {(flow) => (
        <>
          <Heading flow={flow} controls={controls} />
          <Notes notes={flow.notes} />
          <NotTraced flow={flow} />
          {flow.evidence ? (
            <EvidenceNotice evidence={flow.evidence} />
          ) : (
            <div className="flow-panels">
              <section className="panel" aria-label="Execution flow">
                <Stripes flow={flow} controls={controls} />
                <StatusLine call={call} isExact={flow.exact} />
              </section>
              <InvocationPanel controls={controls} />
              <MethodsPanel flow={flow} controls={controls} />
              <RepetitionsPanel flow={flow} controls={controls} />
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}
