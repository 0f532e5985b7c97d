import type { ReactNode } from "react";
import { selectionOf } from "../../api/selection";
import type { Gc } from "../../api/types";
import { useView } from "../../api/useView";
import { TimeStrip } from "../../charts/TimeStrip";
import { EvidenceNotice, Loaded } from "../../components/Feedback";
import { Panel, type Statistic, Statistics } from "../../components/Panel";
import { Explorer } from "../../explorer/Explorer";
import { TopPanel } from "../../explorer/TopPanel";
import { formatCount, formatDuration, formatShare } from "../../format/quantities";
import { useViewState } from "../../state/navigation";
import { useSummary } from "../../state/recording";
import { GcCharts } from "./GcCharts";
import { Causes, LongestCollections } from "./GcTables";
import "./Gc.css";

const DRAWN_COLLECTIONS = 600;

function statisticsOf({ collections, total_pause_ns, pause_share, pauses }: Gc): Statistic[] {
  const percentiles = pauses
    ? { Median: pauses.p50_ns, p90: pauses.p90_ns, p99: pauses.p99_ns, Longest: pauses.max_ns }
    : {};
  return [
    { label: "Collections", value: formatCount(collections) },
    { label: "Paused", value: formatDuration(total_pause_ns) },
    { label: "Of the time", value: formatShare(pause_share) },
    ...Object.entries(percentiles).map(([label, pause]) => ({ label, value: formatDuration(pause) })),
  ];
}

function Collections({ gc }: { gc: Gc }): ReactNode {
  if (gc.evidence) return <EvidenceNotice evidence={gc.evidence} />;
  return (
    <>
      <Panel name="GC pauses" className="gc-charts">
        <Statistics items={statisticsOf(gc)} />
        <GcCharts gc={gc} />
      </Panel>
      <Causes gc={gc} />
      <LongestCollections gc={gc} />
    </>
  );
}

export function GcPage(): ReactNode {
  const view = useView("gc", { ...selectionOf(useViewState()), limit: DRAWN_COLLECTIONS });
  const { evidence } = useSummary();
  // Both halves would give the same reason.
  if (evidence) return <EvidenceNotice evidence={evidence} />;
  return (
    <>
      <TimeStrip kind="alloc" />
      <div className="gc-page">
        <Loaded view={view} className="gc-collections">
          {(gc) => <Collections gc={gc} />}
        </Loaded>
        <Explorer kind="alloc">
          <TopPanel kind="alloc" />
        </Explorer>
      </div>
    </>
  );
}
