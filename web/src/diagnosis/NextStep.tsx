/** Links and buttons that lead to the next thing to check. */

import type { ReactNode } from "react";
import type { Evidence } from "../api/types";
import { Link } from "../components/Link";
import { spanOf } from "../format/time";
import { narrowScope, openPicker, SCOPE_PICKERS, TIME_PICKER } from "../scope/pickers";
import { useViewState } from "../state/navigation";
import type { Change } from "../state/viewState";
import { showingWindow } from "../state/window";
import { useDiagnosis } from "./Diagnosed";
import "./Diagnosis.css";

interface Look {
  className?: string;
}

export function TimeButton({ className = "button" }: Look): ReactNode {
  return (
    <button type="button" className={className} onClick={() => openPicker(TIME_PICKER)}>
      Change the time
    </button>
  );
}

/** Opens the narrowest part of the scope, which is the likeliest to be wrong. */
export function ScopeButton({ className = "button" }: Look): ReactNode {
  const { service, pod } = useViewState();
  const picker = SCOPE_PICKERS[pod ? "pod" : service ? "service" : "namespace"];
  return (
    <button type="button" className={className} onClick={() => openPicker(picker)}>
      Change the scope
    </button>
  );
}

export function NarrowScopeButton(): ReactNode {
  const state = useViewState();
  return (
    <button type="button" className="button" onClick={() => narrowScope(state)}>
      Narrow the scope
    </button>
  );
}

export function TargetsLink({ className }: Look): ReactNode {
  return (
    <Link className={className} to={{ page: "targets" }}>
      Check target status
    </Link>
  );
}

export function IngestionLink({ className }: Look): ReactNode {
  return (
    <Link className={className} to={{ page: "ingestion" }}>
      Check ingestion
    </Link>
  );
}

/** The change to where the scope has data, when this range has none. */
export function useNearestData(): Change | null {
  const check = useDiagnosis()?.data?.checks.find(({ step }) => step === "time_range");
  return check?.data_from && check.data_to
    ? showingWindow(spanOf({ from: check.data_from, to: check.data_to }))
    : null;
}

export function NearestDataLink({ className, to }: Look & { to: Change }): ReactNode {
  return (
    <Link className={className} to={to}>
      Go to the nearest data
    </Link>
  );
}

export function NextStep({ status }: Pick<Evidence, "status">): ReactNode {
  const nearest = useNearestData();
  switch (status) {
    case "no_matching_target":
      return (
        <>
          {nearest && <NearestDataLink className="button primary" to={nearest} />}
          <ScopeButton className={nearest ? "button" : "button primary"} />
          <TimeButton />
        </>
      );
    case "profiling_disabled":
    case "temporary_expired":
    case "unsupported_runtime":
    case "not_recorded":
    case "missing_stack_frames":
      return <TargetsLink className="button primary" />;
    case "ingestion_gap":
      return <IngestionLink className="button primary" />;
    case "no_samples_in_range":
      return <TimeButton className="button primary" />;
  }
}
