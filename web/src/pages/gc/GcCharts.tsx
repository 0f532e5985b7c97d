import type { ReactNode } from "react";
import type { Gc, GcEvent } from "../../api/types";
import type { Series } from "../../charts/series";
import { TitledChart } from "../../charts/TitledChart";
import { formatCount } from "../../format/quantities";
import { parseInstant, spanOf } from "../../format/time";

function eventsOf(gc: Gc, figureOf: (event: GcEvent) => number | null): Pick<Series, "points" | "bucket"> {
  const points = gc.events.flatMap((event) => {
    const value = figureOf(event);
    return value === null ? [] : [{ time: parseInstant(event.time), value }];
  });
  return { points, bucket: 0 };
}

export function GcCharts({ gc }: { gc: Gc }): ReactNode {
  const span = spanOf(gc);
  const thinned = gc.events.length < gc.collections;
  const label = thinned
    ? `The longest ${formatCount(gc.events.length)}, one for each stretch of time`
    : "Each collection";
  return (
    <>
      <TitledChart
        name="Pauses"
        whenEmpty="No collection in this range."
        span={span}
        unit="ns"
        series={[{ label, colour: "gc", shape: "bars", ...eventsOf(gc, (event) => event.pause_ns) }]}
      />
      <TitledChart
        name="Heap"
        whenEmpty="The recording has no heap sizes."
        span={span}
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
            colour: "alloc",
            shape: "dots",
            ...eventsOf(gc, (event) => event.heap_after_bytes),
          },
        ]}
      />
    </>
  );
}
