import { type ReactNode, useMemo } from "react";
import { kindEntry } from "../api/kinds";
import { chartSelectionOf } from "../api/selection";
import type { Activity, Kind } from "../api/types";
import { useView } from "../api/useView";
import { formatDuration } from "../format/quantities";
import { spanOf } from "../format/time";
import { useViewState } from "../state/navigation";
import { useSummary } from "../state/recording";
import { kindColour } from "../theme/theme";
import { bucketed, type Series } from "./series";
import { TimeChart, type TimeChartProps } from "./TimeChart";
import "./TimeStrip.css";

export function activitySeries(activity: Activity): Series {
  const weights = bucketed(spanOf(activity), activity.weights);
  const label = `${kindEntry(activity.kind).title} per ${formatDuration(weights.bucket * 1e6)}`;
  return { label, colour: kindColour(activity.kind), shape: "bars", ...weights };
}

/** Activity over the recording, to drag a range on. If the kind was not recorded, it shows one that was. */
export function TimeStrip({
  kind,
  effective,
}: { kind: Kind } & Pick<TimeChartProps, "effective">): ReactNode {
  const recorded = useSummary().kinds.flatMap((entry) => (entry.source === null ? [] : entry.kind));
  const shown = recorded.includes(kind) ? kind : (recorded[0] ?? kind);
  const { data, loading } = useView("activity", chartSelectionOf(useViewState(), shown));
  const chart = useMemo(
    () => data && { span: spanOf(data), unit: data.unit, series: [activitySeries(data)] },
    [data],
  );
  if (!data || !chart) return <div className="time-strip" />;
  return (
    <div className="time-strip" aria-busy={loading}>
      <span className="time-strip-label muted">{kindEntry(data.kind).title}</span>
      <TimeChart name="Activity over time" effective={effective} {...chart} />
    </div>
  );
}
