import type { ReactNode } from "react";
import type { DiagnosisCheck } from "../api/types";
import { Icon } from "../components/Icon";
import { Prose } from "../components/Prose";
import { useDiagnosis } from "./Diagnosed";
import {
  IngestionLink,
  NearestDataLink,
  ScopeButton,
  TargetsLink,
  TimeButton,
  useNearestData,
} from "./NextStep";

const STEPS: Record<DiagnosisCheck["step"], { title: string; action?: ReactNode }> = {
  target_status: { title: "Target status", action: <TargetsLink className="link" /> },
  evidence_status: { title: "Evidence status" },
  scope: { title: "Scope", action: <ScopeButton className="link" /> },
  time_range: { title: "Time range", action: <TimeButton className="link" /> },
  ingestion: { title: "Ingestion", action: <IngestionLink className="link" /> },
  enabling: { title: "Enabling profiling" },
};

function Check({ check }: { check: DiagnosisCheck }): ReactNode {
  const { step, passed, finding, remedy } = check;
  const nearest = useNearestData();
  const action =
    step === "time_range" && nearest ? <NearestDataLink className="link" to={nearest} /> : STEPS[step].action;
  // The evidence's remedy stands above, as the next check.
  const sentences = remedy && step !== "evidence_status" ? `${finding} ${remedy}` : finding;
  return (
    <li className={passed ? "good" : "warning"}>
      <span role="img" aria-label={passed ? "Passed" : "Failed"}>
        <Icon name={passed ? "check" : "alert"} />
      </span>
      <strong>{STEPS[step].title}</strong>
      <p className={passed ? "muted" : undefined}>
        <Prose text={sentences} /> {!passed && action}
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
