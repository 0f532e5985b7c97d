import type { ReactNode } from "react";
import type { Course, Investigation } from "../../api/types";
import type { Series } from "../../charts/series";
import { TitledChart } from "../../charts/TitledChart";
import { formatBytes } from "../../format/quantities";
import { formatClockOf, parseInstant, spanOf, type TimeSpan } from "../../format/time";
import { Step } from "./Step";

function readings(...courses: (Course | null)[]): Pick<Series, "points" | "bucket"> {
  const all = courses.flatMap((course) => course?.points ?? []);
  const points = all.map(({ time, bytes }) => ({ time: parseInstant(time), value: bytes }));
  return { points: points.sort((one, other) => one.time - other.time), bucket: 0 };
}

function limit(bytes: number | null, { from, to }: TimeSpan): Series {
  const points = [from, to].map((time) => ({ time, value: bytes ?? 0 }));
  return { label: `Limit, ${formatBytes(bytes ?? 0)}`, colour: "red", shape: "limit", points, bucket: 0 };
}

export function Limits({ investigation }: { investigation: Investigation }): ReactNode {
  const { memory, neighbours, charted_from, charted_to } = investigation;
  const span = spanOf({ from: charted_from, to: charted_to });
  const others = (name: "heap_after_gc" | "container"): Series => {
    const theirs = readings(...neighbours.map((neighbour) => neighbour[name]));
    return { label: "Its other JVMs", colour: "faint", shape: "dots", ...theirs };
  };
  return (
    <Step
      name="Heap and container against their limits"
      hint="A heap that rises after each GC holds on to objects. A container that rises alone grows outside the heap."
    >
      <div className="side-by-side">
        <TitledChart
          name="Heap"
          whenEmpty="No reading in this range."
          span={span}
          unit="bytes"
          series={[
            others("heap_after_gc"),
            { label: "In use", colour: "moss", shape: "dots", ...readings(memory.heap_used) },
            { label: "After GC", colour: "gc", shape: "area", ...readings(memory.heap_after_gc) },
            limit(memory.heap_limit_bytes, span),
          ]}
        />
        <TitledChart
          name="Container"
          whenEmpty="Only a collector reads a container's memory."
          span={span}
          unit="bytes"
          series={[
            others("container"),
            { label: "Heap committed", colour: "moss", shape: "line", ...readings(memory.heap_committed) },
            { label: "Used", colour: "steel", shape: "area", ...readings(memory.container) },
            limit(memory.container_limit_bytes, span),
          ]}
        />
      </div>
      {memory.errors.map(({ resource, first, last }) => (
        <p key={resource} className="panel-footer">
          <code>OutOfMemoryError</code> ({resource}) at {formatClockOf(first)}
          {last !== first && `, and last at ${formatClockOf(last)}`}
        </p>
      ))}
    </Step>
  );
}
