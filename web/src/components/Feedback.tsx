/** What stands in for a view that is loading, has failed or is empty. */

import type { ReactNode } from "react";
import type { Evidence } from "../api/types";
import type { View } from "../api/useView";
import { navigate, useViewState } from "../state/navigation";
import { changesAnything, NO_FILTERS } from "../state/viewState";
import { Icon } from "./Icon";
import { Prose } from "./Prose";
import "./Feedback.css";

export const EVIDENCE_TITLES: Record<Evidence["status"], string> = {
  no_matching_target: "No matching JVM",
  not_recorded: "Not recorded",
  missing_stack_frames: "Events without stacks",
  no_samples_in_range: "Nothing in this selection",
};

export function Banner({
  tone,
  children,
}: {
  tone: "danger" | "warning" | "good";
  children: ReactNode;
}): ReactNode {
  return (
    <div className={`banner row ${tone}`} role={tone === "good" ? "status" : "alert"}>
      <Icon name={tone === "good" ? "check" : "alert"} />
      {children}
    </div>
  );
}

export function Placeholder({ children }: { children: ReactNode }): ReactNode {
  return <div className="placeholder muted">{children}</div>;
}

function ClearFilters(): ReactNode {
  if (!changesAnything(useViewState(), NO_FILTERS)) return null;
  return (
    <button type="button" className="button" onClick={() => navigate(NO_FILTERS)}>
      Remove the filters
    </button>
  );
}

export function EvidenceNotice({ evidence, title }: { evidence: Evidence; title?: string }): ReactNode {
  return (
    <section className="evidence column" aria-label="Evidence">
      <div className="row">
        <h2>{title ?? EVIDENCE_TITLES[evidence.status]}</h2>
        <code className="muted">{evidence.status}</code>
      </div>
      <p>
        <Prose text={evidence.explanation} />
      </p>
      <h3 className="muted small">Next check</h3>
      <p>
        <Prose text={evidence.next_check} />
      </p>
      {evidence.status !== "not_recorded" && <ClearFilters />}
    </section>
  );
}

export function Failure({ view }: { view: View<unknown> }): ReactNode {
  return (
    <Banner tone="danger">
      <p className="grow">
        <Prose text={view.error ?? ""} />
      </p>
      <ClearFilters />
      <button type="button" className="button" onClick={view.retry}>
        Try again
      </button>
    </Banner>
  );
}

interface LoadedProps<Data> {
  view: View<Data>;
  className?: string;
  children: (data: Data) => ReactNode;
}

/** Shows a view's data, dimmed while newer data is on its way. */
export function Loaded<Data>({ view, className = "", children }: LoadedProps<Data>): ReactNode {
  if (view.error !== null) return <Failure view={view} />;
  return (
    <div className={`loaded ${className}`} aria-busy={view.loading}>
      {view.data === null ? <div className="placeholder muted waiting">Loading…</div> : children(view.data)}
    </div>
  );
}
