import type { ReactNode } from "react";
import { selectionOf } from "../../api/selection";
import type { Allocation } from "../../api/types";
import { useView, type View } from "../../api/useView";
import { TimeStrip } from "../../charts/TimeStrip";
import { type Option, Segmented } from "../../components/Controls";
import { Loaded } from "../../components/Feedback";
import { FIRST_ROWS } from "../../components/MoreRows";
import { Panel } from "../../components/Panel";
import { Explorer } from "../../explorer/Explorer";
import { SubjectTable } from "../../explorer/SubjectTable";
import { TopList, TopSwitches } from "../../explorer/TopPanel";
import { spanOf } from "../../format/time";
import { navigate, useViewState } from "../../state/navigation";
import type { ViewState } from "../../state/viewState";
import { AllocatingFrames, AllocatingPaths } from "./AllocationLists";
import { AllocationSummary } from "./AllocationSummary";
import { EffectiveRange } from "./EffectiveRange";
import "./Allocation.css";

const LISTS: Option<ViewState["list"]>[] = [
  { value: "paths", label: "Top allocating paths" },
  { value: "frames", label: "Top self allocating frames" },
  { value: "classes", label: "Classes" },
  { value: "methods", label: "Methods" },
];

function List({ view }: { view: View<Allocation> }): ReactNode {
  const { list } = useViewState();
  switch (list) {
    case "paths":
      return <Loaded view={view}>{(allocation) => <AllocatingPaths allocation={allocation} />}</Loaded>;
    case "frames":
      return <Loaded view={view}>{(allocation) => <AllocatingFrames allocation={allocation} />}</Loaded>;
    case "classes":
      return <SubjectTable kind="alloc" />;
    case "methods":
      return (
        <>
          <div className="panel-text row">
            <TopSwitches />
          </div>
          <TopList kind="alloc" />
        </>
      );
  }
}

export function AllocationPage(): ReactNode {
  const state = useViewState();
  const view = useView("allocation", { ...selectionOf(state, "alloc"), limit: state.rows ?? FIRST_ROWS });
  const lists = (
    <Segmented label="List" options={LISTS} value={state.list} onChange={(list) => navigate({ list })} />
  );
  return (
    <>
      <TimeStrip kind="alloc" effective={view.data?.held ? spanOf(view.data) : null} />
      <EffectiveRange view={view}>
        <Explorer kind="alloc" summary={<AllocationSummary view={view} />}>
          <Panel name="Allocation lists" header={lists}>
            <List view={view} />
          </Panel>
        </Explorer>
      </EffectiveRange>
    </>
  );
}
