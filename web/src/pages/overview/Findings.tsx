import type { ReactNode } from "react";
import { kindEntry } from "../../api/kinds";
import { selectionOf } from "../../api/selection";
import type { Explanation, Finding } from "../../api/types";
import { useView } from "../../api/useView";
import { Loaded } from "../../components/Feedback";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { Notes, Prose } from "../../components/Prose";
import { Stack } from "../../components/Stack";
import { podOf } from "../../format/names";
import { plural } from "../../format/quantities";
import { useViewState } from "../../state/navigation";
import { useHasSeveralJvms } from "../../state/recording";
import type { Change } from "../../state/viewState";
import "./Findings.css";

function destination({ link, method }: Finding): [label: string, to: Change] {
  const chosen = method ?? "";
  switch (link.view) {
    case "profile":
      return [kindEntry(link.kind).title, { page: link.kind, chosen, list: "methods" }];
    case "threads":
      return ["Timeline", { page: "timeline", colour: method ? [method] : [] }];
    case "gc":
      return ["Collections", { page: "gc" }];
    case "deadlocks":
      return ["Show the cycle", { page: "deadlocks" }];
    case "flow":
      return ["Repetitions", { page: "flow", fold: true }];
    case "fidelity":
      return ["Fidelity report", { page: "fidelity", of: "cpu" }];
  }
}

function FindingItem({
  finding,
  cause,
  open,
}: {
  finding: Finding;
  cause?: Finding;
  open: boolean;
}): ReactNode {
  const { kind, title, method, line, target, detail, trust, basis, advice, stack } = finding;
  const [label, to] = destination(finding);
  const pod = useHasSeveralJvms() && target;
  const frames = stack.map(({ name, category, line }) => ({
    method: name,
    category,
    location: line ? `line:${line}` : "source",
    locks: [],
  }));
  return (
    <li className={`finding ${cause ? "effect" : ""}`} data-kind={kind}>
      <details open={open}>
        <summary>
          <strong className="clip">
            {title}
            {line && `:${line}`}
          </strong>
          {pod && <span className="badge">{podOf(pod)}</span>}
          <span className="finding-gist clip muted grow">{detail.replaceAll("`", "")}</span>
          <span className={`badge ${trust === "low" ? "warning" : ""}`}>{trust} trust</span>
        </summary>
        <dl>
          <dt>What</dt>
          <dd>
            <Prose text={detail} /> {cause && `It probably follows from: ${cause.title}.`}
          </dd>
          <dt>Try</dt>
          <dd>
            <Prose text={advice} />
          </dd>
          <dt>Evidence</dt>
          <dd>
            <Prose text={basis} />
          </dd>
          {method && <dt>Where</dt>}
          {method && (
            <dd>
              <Link className="link" to={{ source: method, line }} title="Show the source">
                {method}
                {line && `:${line}`}
              </Link>
              {frames.length > 0 && (
                <details>
                  <summary className="muted">Its heaviest stack</summary>
                  <Stack frames={frames} />
                </details>
              )}
            </dd>
          )}
        </dl>
      </details>
      <Link className="link finding-link" to={to}>
        {label}
      </Link>
    </li>
  );
}

function Unchecked({ conclusion, unchecked, blind_spots, notes }: Explanation): ReactNode {
  const items = [...unchecked, ...blind_spots.map(({ topic, reason }) => ({ kind: topic, reason }))];
  return (
    <details className="panel-footer" open={conclusion === "inconclusive"}>
      <summary>{plural(items.length, "thing")} could not be checked</summary>
      <ul aria-label="Not checked">
        {items.map(({ kind, reason }) => (
          <li key={kind}>
            <code>{kind}</code> <Prose text={reason} />
          </li>
        ))}
      </ul>
      <Notes notes={notes} />
    </details>
  );
}

function withoutFaults({ conclusion, hidden, evidence }: Explanation): string {
  if (evidence) return evidence.explanation;
  if (conclusion === "hidden_by_filters") {
    return `The selection leaves out what was found: ${hidden.join("; ")}. Remove the filters or widen the range.`;
  }
  return conclusion === "none_found"
    ? "No fault found, of the kinds that could be checked."
    : "Inconclusive: nothing stands out, but the evidence is incomplete.";
}

export function Findings(): ReactNode {
  const view = useView("explain", selectionOf(useViewState()));
  return (
    <Panel name="Findings" className="findings">
      <Loaded view={view}>
        {(data) => (
          <>
            {data.conclusion !== "faults" && (
              <p className="panel-text">
                <Prose text={withoutFaults(data)} />
              </p>
            )}
            <ol>
              {data.findings.map((finding, position) => (
                <FindingItem
                  key={`${finding.kind} ${finding.method} ${finding.detail}`}
                  finding={finding}
                  cause={data.findings[finding.caused_by ?? -1]}
                  open={position === 0}
                />
              ))}
            </ol>
            <Unchecked {...data} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
