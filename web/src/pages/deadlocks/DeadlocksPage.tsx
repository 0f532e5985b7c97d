import type { ReactNode } from "react";
import type { DeadlockCycle, Deadlocks } from "../../api/types";
import { TimeStrip } from "../../charts/TimeStrip";
import { Banner, EvidenceNotice, Loaded } from "../../components/Feedback";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { Notes } from "../../components/Prose";
import { Stack } from "../../components/Stack";
import { podOf } from "../../format/names";
import { plural } from "../../format/quantities";
import { formatClockOf } from "../../format/time";
import { useHasSeveralJvms } from "../../state/recording";
import { CycleDiagram } from "./CycleDiagram";
import { useDeadlocks } from "./useDeadlocks";
import "./Deadlocks.css";

const MOST_TIMES = 24;

function listTimes(timestamps: string[]): string {
  const times = timestamps.map((time) => formatClockOf(time));
  return (
    times.length > MOST_TIMES ? times.toSpliced(MOST_TIMES / 2, times.length - MOST_TIMES, "…") : times
  ).join(", ");
}

function Cycle({ cycle, name }: { cycle: DeadlockCycle; name: string }): ReactNode {
  const { threads, first_seen, last_seen, blocked_behind, target } = cycle;
  const pod = useHasSeveralJvms() && target && ` in ${podOf(target)}`;
  const header = (
    <>
      <h2>
        {name}
        {pod}
      </h2>
      <p className="muted small">
        {plural(threads.length, "thread")}, first seen at {formatClockOf(first_seen)}
        {last_seen !== first_seen && ` and still at ${formatClockOf(last_seen)}`}
      </p>
    </>
  );
  return (
    <Panel name={name} header={header} className="cycle">
      <div className="cycle-body">
        <div
          className="cycle-columns"
          style={{ gridTemplateColumns: `repeat(${threads.length}, minmax(340px, 1fr))` }}
        >
          <CycleDiagram threads={threads} />
          {threads.map((thread) => (
            <section key={thread.waits_for.address} className="cycle-stack" aria-label={thread.name}>
              <h3 className="panel-header">{thread.name}</h3>
              <Stack frames={thread.frames} />
            </section>
          ))}
        </div>
      </div>
      {blocked_behind.length > 0 && (
        <p className="panel-footer">
          <strong>{plural(blocked_behind.length, "thread")} blocked behind it:</strong>{" "}
          {blocked_behind.join(", ")}
        </p>
      )}
    </Panel>
  );
}

function Verdict({ deadlocks }: { deadlocks: Deadlocks }): ReactNode {
  const { evidence, checked_at, cycles, notes } = deadlocks;
  if (evidence) return <EvidenceNotice evidence={evidence} title="Never checked" />;
  return (
    <>
      <Banner tone={cycles.length > 0 ? "danger" : "good"}>
        <p className="grow">
          <strong>{cycles.length > 0 ? `${plural(cycles.length, "deadlock")} found.` : "None found."}</strong>{" "}
          Checked {plural(checked_at.length, "thread dump")}, at {listTimes(checked_at)}.
        </p>
        <Link className="link number" to={{ page: "threads", tab: "dumps" }}>
          Read the dumps
        </Link>
      </Banner>
      {cycles
        .map((cycle, index) => ({ cycle, name: `Cycle ${index + 1}` }))
        .map((props) => (
          <Cycle key={props.name} {...props} />
        ))}
      <Notes notes={notes} />
    </>
  );
}

export function DeadlocksPage(): ReactNode {
  return (
    <>
      <TimeStrip kind="lock" />
      <h1 className="unseen">Deadlocks</h1>
      <Loaded view={useDeadlocks()} className="deadlocks scroll">
        {(deadlocks) => <Verdict deadlocks={deadlocks} />}
      </Loaded>
    </>
  );
}
