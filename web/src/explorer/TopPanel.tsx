import type { ReactNode } from "react";
import { kindEntry } from "../api/kinds";
import { selectionOf, stackFocusOf } from "../api/selection";
import type { Kind, Top } from "../api/types";
import { type TopView, useTop } from "../api/useTop";
import { LEVELS } from "../components/CodeFinder";
import { type Option, Segmented } from "../components/Controls";
import { Loaded } from "../components/Feedback";
import { FIRST_ROWS } from "../components/MoreRows";
import { Panel } from "../components/Panel";
import { formatShare, formatWeight } from "../format/quantities";
import { navigate, useViewState } from "../state/navigation";
import type { ViewState } from "../state/viewState";
import { TopTable } from "./TopTable";

const CODE: Option<ViewState["code"]>[] = [
  {
    value: "application",
    label: "Application",
    hint: "Your own code, charged with what it asks of the JDK and libraries",
  },
  { value: "all", label: "All code", hint: "Every frame, charged with its own work alone" },
];

function remarksOn(top: Top, view: TopView): string[] {
  const outside = `${formatWeight(top.outside_application, top.unit)} (${formatShare(top.outside_application, top.focused)})`;
  return [
    top.focused !== top.total && `Shares are of the focus, ${formatWeight(top.focused, top.unit)}.`,
    view.noApplication && "No stack holds an application frame, so all code is shown.",
    view.applicationOnly &&
      top.outside_application > 0 &&
      `${outside} is in stacks with no application frame.`,
    top.rows.some((row) => row.inlined_self > 0) && "≈ marks approximate self time, in inlined frames.",
    top.cpu_source?.estimated && "CPU time is estimated from wall samples of running threads.",
    kindEntry(top.kind).has_states &&
      !top.cpu_source &&
      "The recording has no CPU time to show beside wall time.",
  ].filter((remark) => typeof remark === "string");
}

/** The Top Table with its reading guide. It follows the graph's focus, unless it is given another. */
export function TopList({ kind, focus: given }: { kind: Kind; focus?: string }): ReactNode {
  const state = useViewState();
  const { group, sort, reverse } = state;
  const focus = given ?? stackFocusOf(state);
  const query = { ...selectionOf(state, kind), group, sort, reverse, focus, limit: state.rows ?? FIRST_ROWS };
  const view = useTop(query, state.code === "application");
  const remarks = view.data ? remarksOn(view.data, view) : [];
  return (
    <>
      <p className="panel-text">
        High <strong>Self</strong> is the {group}'s own work
        {view.applicationOnly && ", with the JDK and library code it calls"}. High <strong>Total</strong> with
        low Self points to its callees.
      </p>
      <Loaded view={view}>{(top) => <TopTable top={top} applicationOnly={view.applicationOnly} />}</Loaded>
      {remarks.length > 0 && <p className="panel-footer">{remarks.join(" ")}</p>}
    </>
  );
}

export function TopSwitches(): ReactNode {
  const { code, group } = useViewState();
  return (
    <>
      <Segmented label="Code" options={CODE} value={code} onChange={(value) => navigate({ code: value })} />
      <span className="grow" />
      <Segmented
        label="Group by"
        options={LEVELS}
        value={group}
        onChange={(value) => navigate({ group: value, chosen: "" })}
      />
    </>
  );
}

export function TopPanel({ kind }: { kind: Kind }): ReactNode {
  return (
    <Panel name="Top Table" header={<TopSwitches />}>
      <TopList kind={kind} />
    </Panel>
  );
}
