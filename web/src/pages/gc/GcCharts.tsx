import type { ReactNode } from "react";
import type { Gc, GcEvent } from "../../api/types";
import type { Series } from "../../charts/series";
import { TitledChart } from "../../charts/TitledChart";
import type { Statistic } from "../../components/Panel";
import { formatCount, formatDuration, formatShare } from "../../format/quantities";
import { parseInstant, spanOf } from "../../format/time";

export function statisticsOf({ collections, total_pause_ns, pause_share, pauses }: Gc): Statistic[] {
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

function eventsOf(gc: Gc, figureOf: (event: GcEvent) => number | null): Pick<Series, "points" | "bucket"> {
  const points = gc.events.flatMap((event) => {
    const value = figureOf(event);
    return value === null ? [] : [{ time: parseInstant(event.time), value }];
  });
  return { points, bucket: 0 };
}

export function PauseChart({ gc }: { gc: Gc }): ReactNode {
  const thinned = gc.events.length < gc.collections;
  const label = thinned
    ? `The longest ${formatCount(gc.events.length)}, one for each stretch of time`
    : "Each collection";
  return (
    <TitledChart
      name="Pauses"
      whenEmpty="No collection in this range."
      span={spanOf(gc)}
      unit="ns"
      series={[{ label, colour: "gc", shape: "bars", ...eventsOf(gc, (event) => event.pause_ns) }]}
    />
  );
}

export function HeapChart({ gc }: { gc: Gc }): ReactNode {
  return (
    <TitledChart
      name="Heap"
      whenEmpty="The recording has no heap sizes."
      span={spanOf(gc)}
      unit="bytes"
      series={[
        {
          label: "Before",
          colour: "muted",
          shape: "dots",
          ...eventsOf(gc, (event) => event.heap_before_bytes),
        },
        {
          label: "After",
          colour: "moss",
          shape: "dots",
          ...eventsOf(gc, (event) => event.heap_after_bytes),
        },
      ]}
    />
  );
}
