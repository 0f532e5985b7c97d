import type { ReactNode } from "react";
import type { DeadlockCycle, Deadlocks } from "../../api/types";
import { TimeStrip } from "../../charts/TimeStrip";
import { Banner, EvidenceNotice, Loaded } from "../../components/Feedback";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { Notes, Prose } from "../../components/Prose";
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

function Holes({ unchecked }: Pick<Deadlocks, "unchecked">): ReactNode {
  const namesPods = useHasSeveralJvms();
  if (unchecked.length === 0) return null;
  return (
    <Panel name="Not checked">
      <ul>
        {unchecked.map(({ cause, target, reason }) => (
          <li key={cause} className="panel-text">
            {namesPods && target && <span className="badge">{podOf(target)}</span>} <Prose text={reason} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function headline({ cycles, checked }: Deadlocks): [tone: "danger" | "warning" | "good", text: string] {
  if (cycles.length > 0) return ["danger", `${plural(cycles.length, "deadlock")} found.`];
  return checked ? ["good", "None found."] : ["warning", "A deadlock is not ruled out."];
}

function Verdict({ deadlocks }: { deadlocks: Deadlocks }): ReactNode {
  const { evidence, checked_at, cycles, unchecked, notes } = deadlocks;
  if (evidence) {
    return (
      <>
        <Holes unchecked={unchecked} />
        <EvidenceNotice evidence={evidence} title="Never checked" />
      </>
    );
  }
  const [tone, text] = headline(deadlocks);
  return (
    <>
      <Banner tone={tone}>
        <p className="grow">
          <strong>{text}</strong> Checked {plural(checked_at.length, "thread dump")}, at{" "}
          {listTimes(checked_at)}.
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
      <Holes unchecked={unchecked} />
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
