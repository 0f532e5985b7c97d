import type { ReactNode } from "react";
import type { TargetStatus } from "../../api/types";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { Prose } from "../../components/Prose";
import { formatDatedSpan, formatDateTime, parseInstant, spanOf } from "../../format/time";
import { scopedTo } from "../../scope/scoping";
import { serverNow } from "../../state/clock";
import { FactList } from "../overview/Facts";
import { CRASHES, REASONS } from "./labels";

export function StatusBadges({
  reason,
  crash,
  end,
}: Pick<TargetStatus, "reason" | "crash" | "end">): ReactNode {
  const { label, tone } = end
    ? { label: end.kind === "crash" ? "Crashed" : "Ended", tone: "" }
    : REASONS[reason];
  return (
    <span className="row badges">
      <span className={`badge ${tone}`} title={reason}>
        {label}
      </span>
      {crash.map((context) => (
        <span key={context} className="badge danger" title={CRASHES[context].meaning}>
          {CRASHES[context].label}
          {context === "oom_killed_seen" && !end && " before"}
        </span>
      ))}
    </span>
  );
}

/** For a JVM that has ended, the cause already says so. */
export function describeStatus({ cause, crash, end }: TargetStatus): string {
  const untold = crash.filter((context) => !end || context !== "oom_killed_seen");
  return [cause, ...untold.map((context) => CRASHES[context].meaning)].join(" ");
}

function lasting(from: string, to: string): string {
  return formatDatedSpan(spanOf({ from, to }), serverNow());
}

export function TargetDetails({ target }: { target: TargetStatus }): ReactNode {
  const { namespace, service, pod, reason, crash, data_from, data_to, jvm_started } = target;
  const header = (
    <>
      <h2 className="grow clip">{pod || service}</h2>
      {crash.length > 0 && (
        <Link className="link small" to={{ ...scopedTo(namespace, service, pod), page: "memory" }}>
          Investigate its memory
        </Link>
      )}
      {data_from && (
        <Link className="link small" to={{ ...scopedTo(namespace, service, pod), page: "overview" }}>
          Show its profile
        </Link>
      )}
    </>
  );
  return (
    <Panel name="Target" header={header} className="target">
      <div className="scroll">
        <section className="column">
          <div className="row">
            <StatusBadges {...target} /> <code className="muted small">{reason}</code>
          </div>
          <h3>Cause</h3>
          <p>
            <Prose text={describeStatus(target)} />
          </p>
          <h3>Remedy</h3>
          <p>
            <Prose text={target.remedy} />
          </p>
        </section>
        <section className="column small">
          <h3>History</h3>
          {target.history.length === 0 && <p>No collector has sent a status for it.</p>}
          <ol className="column" aria-label="History">
            {target.history.map((status) => (
              <li key={`${status.since} ${status.reason}`}>
                <div className="row">
                  <StatusBadges {...status} crash={status.end ? [] : status.crash} end={null} />
                  <span className="muted number">{lasting(status.since, status.seen)}</span>
                </div>
                <p>
                  <Prose text={status.cause} />
                </p>
              </li>
            ))}
          </ol>
        </section>
        <section className="small">
          <FactList
            facts={{
              Cluster: target.cluster,
              Namespace: namespace,
              Service: service,
              Container: target.container,
              Node: target.node,
              Process: target.pid,
              Started: jvm_started && formatDateTime(parseInstant(jvm_started)),
              Data: data_from && data_to ? lasting(data_from, data_to) : "None",
              Labels: Object.entries(target.labels)
                .map((label) => label.join("="))
                .join(", "),
            }}
          />
        </section>
      </div>
    </Panel>
  );
}
