import type { ReactNode } from "react";
import type { DiagnosisCheck } from "../api/types";
import { Icon } from "../components/Icon";
import { Link } from "../components/Link";
import { Prose } from "../components/Prose";
import { spanOf } from "../format/time";
import { showingWindow } from "../state/window";
import { useDiagnosis } from "./Diagnosed";
import { IngestionLink, ScopeButton, TargetsLink, TimeButton } from "./NextStep";

const STEPS: Record<DiagnosisCheck["step"], { title: string; action?: ReactNode }> = {
  target_status: { title: "Target status", action: <TargetsLink className="link" /> },
  evidence_status: { title: "Evidence status" },
  scope: { title: "Scope", action: <ScopeButton className="link" /> },
  time_range: { title: "Time range", action: <TimeButton className="link" /> },
  ingestion: { title: "Ingestion", action: <IngestionLink className="link" /> },
  enabling: { title: "Enabling profiling" },
};

function Check({ check }: { check: DiagnosisCheck }): ReactNode {
  const { step, passed, finding, remedy, data_from, data_to } = check;
  const action =
    data_from && data_to ? (
      <Link className="link" to={showingWindow(spanOf({ from: data_from, to: data_to }))}>
        Go to the nearest data
      </Link>
    ) : (
      STEPS[step].action
    );
  return (
    <li className={passed ? "good" : "warning"}>
      <span role="img" aria-label={passed ? "Passed" : "Failed"}>
        <Icon name={passed ? "check" : "alert"} />
      </span>
      <strong>{STEPS[step].title}</strong>
      <p className={passed ? "muted" : undefined}>
        <Prose text={[finding, remedy].filter(Boolean).join(" ")} /> {!passed && action}
      </p>
    </li>
  );
}

/** It starts closed when the store has samples here, since a filter is then the cause. */
export function WhyEmpty(): ReactNode {
  const view = useDiagnosis();
  if (!view) return null;
  return (
    <details className="why-empty" open={Boolean(view.data?.evidence)} aria-busy={view.loading}>
      <summary>Why is this empty?</summary>
      {view.error && <Prose text={view.error.message} />}
      <ol aria-label="Checks">
        {view.data?.checks.map((check) => (
          <Check key={check.step} check={check} />
        ))}
      </ol>
    </details>
  );
}
