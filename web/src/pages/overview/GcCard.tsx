import type { ReactNode } from "react";
import { selectionOf } from "../../api/selection";
import type { Gc } from "../../api/types";
import { useView } from "../../api/useView";
import { Loaded } from "../../components/Feedback";
import { formatDuration, formatShare } from "../../format/quantities";
import { useViewState } from "../../state/navigation";
import { CauseName } from "../gc/GcTables";
import { CARD_ROWS, Card, CardEvidence, CardRow } from "./Card";

function HeaviestCauses({ gc }: { gc: Gc }): ReactNode {
  if (gc.evidence) return <CardEvidence evidence={gc.evidence} page="gc" />;
  return gc.causes.slice(0, CARD_ROWS).map((row) => (
    <CardRow
      key={`${row.collector} ${row.cause}`}
      to={{ page: "gc" }}
      weight={row.total_pause_ns}
      of={{ total: gc.total_pause_ns, unit: "ns" }}
    >
      <CauseName of={row} />
    </CardRow>
  ));
}

export function GcCard(): ReactNode {
  const view = useView("gc", { ...selectionOf(useViewState()), limit: CARD_ROWS });
  const gc = view.data?.evidence ? null : view.data;
  return (
    <Card
      name="GC pauses"
      page="gc"
      colour="gc"
      total={gc && formatDuration(gc.total_pause_ns)}
      rate={
        gc && `${formatShare(gc.pause_share)} of the time, longest ${formatDuration(gc.pauses?.max_ns ?? 0)}`
      }
    >
      <Loaded view={view}>{(data) => <HeaviestCauses gc={data} />}</Loaded>
    </Card>
  );
}
