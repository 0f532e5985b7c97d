import type { ReactNode } from "react";
import { useIsStored } from "../../api/source";
import type { Deadlocks, JvmSummary, Summary } from "../../api/types";
import { Panel } from "../../components/Panel";
import { fileName, podOf } from "../../format/names";
import { formatBytes, formatCount, formatDuration, plural } from "../../format/quantities";
import { formatDateTime, parseInstant } from "../../format/time";
import { useSummary } from "../../state/recording";
import { useDeadlocks } from "../deadlocks/useDeadlocks";

const MOST_JVMS = 20;

type Fact = string | number | null;

/** Leaves out what the recording does not say. */
export function FactList({ facts }: { facts: Record<string, Fact> }): ReactNode {
  const known = Object.entries(facts).filter(([, fact]) => fact !== null && fact !== "");
  return (
    <dl className="fact-list">
      {known.map(([label, fact]) => (
        <div key={label}>
          <dt className="muted">{label}</dt>
          <dd>{fact}</dd>
        </div>
      ))}
    </dl>
  );
}

function Jvm({ jvm, name }: { jvm: JvmSummary; name: string }): ReactNode {
  return (
    <Panel name={name}>
      <FactList
        facts={{
          Pod: jvm.target && podOf(jvm.target),
          Main: jvm.main,
          Runtime: jvm.name,
          Version: jvm.version,
          Process: jvm.pid,
          Started: jvm.started && formatDateTime(parseInstant(jvm.started)),
          Collectors: jvm.collectors.join(", "),
          "Heap limit": jvm.max_heap_bytes && formatBytes(jvm.max_heap_bytes),
          Processors: jvm.hardware_threads,
          System: jvm.os,
          Recorder: jvm.recorders.join(", "),
        }}
      />
      {jvm.options.length > 0 && (
        <details className="fact-details">
          <summary>{plural(jvm.options.length, "option")}</summary>
          <p>{jvm.options.join("\n")}</p>
        </details>
      )}
    </Panel>
  );
}

function Events({ events }: Pick<Summary, "events">): ReactNode {
  const counts = Object.entries(events).toSorted(([, one], [, other]) => other - one);
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  return (
    <details className="fact-details">
      <summary>
        {plural(total, "event")} of {plural(counts.length, "type")}
      </summary>
      {counts.map(([type, count]) => (
        <p key={type} className="row">
          <span className="grow">{type}</span> <span className="number">{formatCount(count)}</span>
        </p>
      ))}
    </details>
  );
}

function deadlockFact({ checked, cycles, evidence }: Deadlocks): string {
  if (checked) return `${cycles.length || "None"} found`;
  return evidence ? "Never checked" : "Not ruled out";
}

export function Facts(): ReactNode {
  const summary = useSummary();
  const isStored = useIsStored();
  const deadlocks = useDeadlocks().data;
  const jvms = summary.jvms.slice(0, MOST_JVMS).map((jvm, index) => ({
    jvm,
    name: summary.jvms.length > 1 ? `JVM ${index + 1}` : "JVM",
  }));
  return (
    <aside className="facts column">
      <Panel name={isStored ? "Window" : "Recording"}>
        <FactList
          facts={{
            [summary.files.length > 1 ? "Files" : "File"]: summary.files.map(fileName).join(", "),
            From: formatDateTime(parseInstant(summary.start)),
            To: formatDateTime(parseInstant(summary.end)),
            Length: formatDuration(summary.duration_ns),
            Format: isStored ? null : `JFR ${summary.formats.join(", ")}, ${plural(summary.chunks, "chunk")}`,
            Dumps: plural(summary.thread_dumps, "thread dump"),
            Deadlocks: deadlocks && deadlockFact(deadlocks),
          }}
        />
        {Object.keys(summary.events).length > 0 && <Events events={summary.events} />}
      </Panel>
      {jvms.map((props) => (
        <Jvm key={props.name} {...props} />
      ))}
      {summary.jvms.length > MOST_JVMS && (
        <p className="muted">And {plural(summary.jvms.length - MOST_JVMS, "more JVM")}.</p>
      )}
    </aside>
  );
}
