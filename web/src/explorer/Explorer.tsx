import { type ReactNode, useState } from "react";
import { kindEntry } from "../api/kinds";
import type { Kind, Scope } from "../api/types";
import { type Option, Segmented } from "../components/Controls";
import { EvidenceNotice, Failure } from "../components/Feedback";
import { Notes } from "../components/Prose";
import { ProfileExport } from "../export/ProfileExport";
import { FidelityBadge } from "../pages/fidelity/FidelityBadge";
import { navigate, useViewState } from "../state/navigation";
import type { ViewState } from "../state/viewState";
import { kindColour, tint } from "../theme/theme";
import { GraphPanel } from "./GraphPanel";
import { HiddenWeight, ScopeLine } from "./ScopeLine";
import { SearchBox } from "./SearchBox";
import { useGraphs } from "./useGraphs";
import "./Explorer.css";

export const LAYOUTS: Option<ViewState["layout"]>[] = [
  { value: "table", label: "Top Table" },
  { value: "flame", label: "Flame Graph" },
  { value: "both", label: "Both" },
];

/** Gives its content the colour and the table width of a kind. */
export function ExplorerFrame({ kind, children }: { kind: Kind; children: ReactNode }): ReactNode {
  const className = kindEntry(kind).has_states ? "explorer column with-states" : "explorer column";
  return (
    <div className={className} style={tint(kindColour(kind))}>
      {children}
    </div>
  );
}

interface ExplorerProps {
  kind: Kind;
  /** Shown between the heading and the panels. */
  summary?: ReactNode;
  /** What can still be shown of events that have no stacks. */
  withoutStacks?: ReactNode;
  /** The tables beside the graph. */
  children: ReactNode;
}

/** The layout that every kind of profile shares: tables, a flame graph, or both. */
export function Explorer({ kind, summary, withoutStacks, children }: ExplorerProps): ReactNode {
  const state = useViewState();
  const graphs = useGraphs(kind);
  const { view } = graphs.main;
  // A change of graph keeps the heading, so that the panels under it do not jump.
  const [scope, setScope] = useState<Scope | null>(null);
  if (view.data && view.data !== scope) setScope(view.data);
  const failed = view.error !== null;
  const evidence = scope?.evidence;

  return (
    <ExplorerFrame kind={kind}>
      <div>
        <div className="explorer-heading row">
          <h1>{kindEntry(kind).title}</h1>
          <FidelityBadge kind={kind} />
          <div className="grow" aria-busy={view.loading}>
            {scope?.source && !failed && <ScopeLine scope={scope} />}
          </div>
          {scope?.source && <HiddenWeight scope={scope} />}
          {!evidence && (
            <div className="row">
              <SearchBox graphs={graphs} />
              <Segmented
                label="Layout"
                options={LAYOUTS}
                value={state.layout}
                onChange={(layout) => navigate({ layout })}
              />
              <ProfileExport kind={kind} />
            </div>
          )}
        </div>
        {scope && !evidence && <Notes notes={scope.notes} />}
      </div>
      {failed && <Failure view={view} />}
      {!failed && evidence && <EvidenceNotice evidence={evidence} />}
      {!failed && evidence?.status === "missing_stack_frames" && withoutStacks}
      {!failed && !evidence && (
        <>
          {summary}
          <div className={`explorer-panels ${state.layout}`}>
            {state.layout !== "flame" && <div className="explorer-tables column">{children}</div>}
            {state.layout !== "table" && <GraphPanel graphs={graphs} />}
          </div>
        </>
      )}
    </ExplorerFrame>
  );
}
