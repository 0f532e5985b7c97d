import type { ReactNode } from "react";
import type { Gc, GcCause, GcEvent, JvmWork } from "../../api/types";
import { amountColumn } from "../../components/Amount";
import { ShortName } from "../../components/Name";
import { Table } from "../../components/Table";
import { formatBytes, formatCount, formatDuration } from "../../format/quantities";
import { formatClockOf, type Milliseconds, parseInstant } from "../../format/time";
import { navigate } from "../../state/navigation";
import { useTimeRange } from "../../state/recording";

const LONGEST_LISTED = 20;
const LEAD_UP: Milliseconds = 1000;

export function CauseName({ of: { cause, collector } }: { of: GcCause | GcEvent }): ReactNode {
  return <ShortName name={{ short: cause, package: collector }} title={`${cause} (${collector})`} />;
}

function heapChange({ heap_before_bytes: before, heap_after_bytes: after }: GcEvent): string {
  return before === null || after === null ? "–" : `${formatBytes(before)} → ${formatBytes(after)}`;
}

export function Causes({ gc }: { gc: Gc }): ReactNode {
  return (
    <div className="panel gc-causes">
      <Table<GcCause>
        name="Causes"
        columns={[
          { label: "Cause", cell: (row) => <CauseName of={row} /> },
          { label: "Count", width: 60, cell: (row) => formatCount(row.collections) },
          { label: "Longest", width: 74, cell: (row) => formatDuration(row.longest_pause_ns) },
          amountColumn("Paused", { total: gc.total_pause_ns, unit: "ns" }, (row) => row.total_pause_ns),
        ]}
        rows={gc.causes}
        keyOf={(row) => `${row.collector} ${row.cause}`}
      />
    </div>
  );
}

export function OtherWork({ gc }: { gc: Gc }): ReactNode {
  if (gc.other_work.length === 0) return null;
  return (
    <div className="panel gc-other">
      <Table<JvmWork>
        name="The JVM's other work"
        columns={[
          { label: "The JVM's other work", cell: (row) => <span title={row.meaning}>{row.name}</span> },
          { label: "Count", width: 74, cell: (row) => (row.count === null ? "–" : formatCount(row.count)) },
          { label: "Time", width: 70, cell: (row) => formatDuration(row.total_ns) },
        ]}
        rows={gc.other_work}
        keyOf={(row) => row.name}
      />
    </div>
  );
}

/** Choosing a collection selects the second before it, so that the profile shows what led to it. */
export function LongestCollections({ gc }: { gc: Gc }): ReactNode {
  const { selecting } = useTimeRange();
  function choose({ time, duration_ns }: GcEvent): void {
    const start = parseInstant(time);
    navigate(selecting({ from: start - LEAD_UP, to: start + duration_ns / 1e6 }));
  }
  return (
    <div className="panel gc-longest">
      <Table<GcEvent>
        name="Longest collections"
        columns={[
          {
            label: "Longest collections",
            hint: "Choose one to select the second that led to it",
            cell: (row) => <CauseName of={row} />,
          },
          { label: "Time", width: 96, cell: (row) => formatClockOf(row.time, 1) },
          { label: "Heap", width: 146, cell: heapChange },
          { label: "Paused", width: 70, cell: (row) => formatDuration(row.pause_ns) },
        ]}
        rows={gc.events.toSorted((one, other) => other.pause_ns - one.pause_ns).slice(0, LONGEST_LISTED)}
        keyOf={(row) => `${row.time} ${row.collector}`}
        onChoose={choose}
      />
    </div>
  );
}
