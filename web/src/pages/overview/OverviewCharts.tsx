import type { ReactNode } from "react";
import { chartSelectionOf } from "../../api/selection";
import type { Overview } from "../../api/types";
import { useView } from "../../api/useView";
import { bucketed, type Series } from "../../charts/series";
import { activitySeries } from "../../charts/TimeStrip";
import { TitledChart } from "../../charts/TitledChart";
import { Loaded } from "../../components/Feedback";
import { spanOf } from "../../format/time";
import { useViewState } from "../../state/navigation";

/** Without readings of the CPU's load, the samples still show when it was busy. */
function CpuChart({ overview }: { overview: Overview }): ReactNode {
  const state = useViewState();
  const activity = useView("activity", overview.jvm_cpu.length === 0 ? chartSelectionOf(state) : null).data;
  const span = spanOf(overview);
  return (
    <TitledChart
      name="CPU"
      whenEmpty="The recording has no CPU readings here."
      span={span}
      unit={activity?.unit ?? "share"}
      series={
        activity
          ? [activitySeries(activity)]
          : [
              { label: "Machine", colour: "faint", shape: "line", ...bucketed(span, overview.machine_cpu) },
              { label: "JVM", colour: "orange", shape: "area", ...bucketed(span, overview.jvm_cpu) },
            ]
      }
    />
  );
}

/** Use is read at collections, so the line drops to what each left before it climbs to the next. */
function sawtooth(overview: Overview): Pick<Series, "points" | "bucket"> {
  const used = bucketed(spanOf(overview), overview.heap_used_bytes);
  const left = bucketed(spanOf(overview), overview.heap_after_gc_bytes);
  return { ...used, points: [...used.points, ...left.points].sort((one, other) => one.time - other.time) };
}

function Charts({ overview }: { overview: Overview }): ReactNode {
  const span = spanOf(overview);
  return (
    <>
      <CpuChart overview={overview} />
      {overview.cpu_throttled.some(Boolean) && (
        <TitledChart
          name="CPU throttling"
          whenEmpty=""
          span={span}
          unit="share"
          series={[
            {
              label: "Periods throttled",
              colour: "rose",
              shape: "bars",
              ...bucketed(span, overview.cpu_throttled),
            },
          ]}
        />
      )}
      <TitledChart
        name="Heap"
        whenEmpty="The recording has no heap sizes here."
        span={span}
        unit="bytes"
        series={[
          {
            label: "Committed",
            colour: "faint",
            shape: "line",
            ...bucketed(span, overview.heap_committed_bytes),
          },
          { label: "Used", colour: "moss", shape: "area", ...sawtooth(overview) },
          { label: "After GC", colour: "gc", shape: "line", ...bucketed(span, overview.heap_after_gc_bytes) },
        ]}
      />
      <TitledChart
        name="GC pauses"
        whenEmpty="The recording has no collections here."
        span={span}
        unit="ns"
        series={[{ label: "Paused", colour: "gc", shape: "bars", ...bucketed(span, overview.gc_pause_ns) }]}
      />
    </>
  );
}

export function OverviewCharts(): ReactNode {
  const view = useView("overview", chartSelectionOf(useViewState()));
  return (
    <section className="panel overview-charts" aria-label="Over time">
      <Loaded view={view}>{(overview) => <Charts overview={overview} />}</Loaded>
    </section>
  );
}
