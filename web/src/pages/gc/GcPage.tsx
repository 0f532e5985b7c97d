import type { ReactNode } from "react";
import { selectionOf } from "../../api/selection";
import type { Gc } from "../../api/types";
import { useView } from "../../api/useView";
import { TimeStrip } from "../../charts/TimeStrip";
import { EvidenceNotice, Loaded } from "../../components/Feedback";
import { Panel, Statistics } from "../../components/Panel";
import { Explorer } from "../../explorer/Explorer";
import { TopPanel } from "../../explorer/TopPanel";
import { useViewState } from "../../state/navigation";
import { useSummary } from "../../state/recording";
import { HeapChart, PauseChart, statisticsOf } from "./GcCharts";
import { Causes, LongestCollections, OtherWork } from "./GcTables";
import "./Gc.css";

const DRAWN_COLLECTIONS = 600;

function Collections({ gc }: { gc: Gc }): ReactNode {
  if (gc.evidence) return <EvidenceNotice evidence={gc.evidence} />;
  return (
    <>
      <Panel name="GC pauses" className="gc-charts">
        <Statistics items={statisticsOf(gc)} />
        <PauseChart gc={gc} />
        <HeapChart gc={gc} />
      </Panel>
      <Causes gc={gc} />
      <LongestCollections gc={gc} />
    </>
  );
}

export function GcPage(): ReactNode {
  const view = useView("gc", { ...selectionOf(useViewState()), limit: DRAWN_COLLECTIONS });
  const { evidence } = useSummary();
  // The reason is shown once, not in both halves.
  if (evidence) return <EvidenceNotice evidence={evidence} />;
  return (
    <>
      <TimeStrip kind="alloc" />
      <div className="gc-page">
        <Loaded view={view} className="gc-collections">
          {(gc) => (
            <>
              <Collections gc={gc} />
              <OtherWork gc={gc} />
            </>
          )}
        </Loaded>
        <Explorer kind="alloc">
          <TopPanel kind="alloc" />
        </Explorer>
      </div>
    </>
  );
}
