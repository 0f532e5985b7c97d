/** What is shown for a view that is loading, has failed or is empty. */

import { type ReactNode, useContext } from "react";
import { useIsStored } from "../api/source";
import type { Evidence } from "../api/types";
import type { View } from "../api/useView";
import { NarrowScopeButton, NextStep } from "../diagnosis/NextStep";
import { WhyEmpty } from "../diagnosis/WhyEmpty";
import { formatDuration, type Nanoseconds, withoutZeros } from "../format/quantities";
import { navigate, useViewState } from "../state/navigation";
import { SummaryContext, useTimeRange } from "../state/recording";
import { changesAnything, NO_FILTERS } from "../state/viewState";
import { showingWindow } from "../state/window";
import { Icon } from "./Icon";
import { Prose } from "./Prose";
import "./Feedback.css";

export const EVIDENCE_TITLES: Record<Evidence["status"], string> = {
  no_matching_target: "No matching JVM",
  profiling_disabled: "Profiling is off",
  temporary_expired: "The profiling window has ended",
  unsupported_runtime: "The JVM could not be recorded",
  ingestion_gap: "The data did not arrive",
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
  const isStored = useIsStored();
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
      <div className="evidence-actions row">
        {isStored && <NextStep status={evidence.status} />}
        {evidence.status !== "not_recorded" && <ClearFilters />}
      </div>
      <WhyEmpty />
    </section>
  );
}

/** A view of single events cannot hold a long range of many JVMs. */
function TooWide({ sentence, longest }: { sentence: string; longest: Nanoseconds }): ReactNode {
  const { recorded, selected, selecting } = useTimeRange();
  const end = (selected ?? recorded).to;
  // The summary and the fleet's pages cover the whole window, and ignore the selected range.
  const heedsRange = useContext(SummaryContext) !== null;
  function selectLast(): void {
    const last = { from: end - Math.max(1, Math.floor(longest / 1e6)), to: end };
    const { from, to } = selecting(last);
    navigate(heedsRange ? { from, to, zoom_from: from, zoom_to: to } : showingWindow(last));
  }
  return (
    <section className="evidence column" aria-label="Too wide">
      <h2>Too much to show at once</h2>
      <p>
        <Prose text={sentence} />
      </p>
      <div className="evidence-actions row">
        <button type="button" className="button primary" onClick={selectLast}>
          Show the last {withoutZeros(formatDuration(longest))}
        </button>
        <NarrowScopeButton />
      </div>
    </section>
  );
}

export function Failure({ view }: { view: View<unknown> }): ReactNode {
  if (view.error?.longest_ns)
    return <TooWide sentence={view.error.message} longest={view.error.longest_ns} />;
  return (
    <Banner tone="danger">
      <p className="grow">
        <Prose text={view.error?.message ?? ""} />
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
