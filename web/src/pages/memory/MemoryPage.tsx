import type { ReactNode } from "react";
import type { Incident, Investigation } from "../../api/types";
import { useView } from "../../api/useView";
import { TimeStrip } from "../../charts/TimeStrip";
import { Banner, EvidenceNotice, Loaded } from "../../components/Feedback";
import { Link } from "../../components/Link";
import { Prose } from "../../components/Prose";
import { MarksOf } from "../../diagnosis/Diagnosed";
import { type Milliseconds, parseInstant, spanOf } from "../../format/time";
import { useViewState } from "../../state/navigation";
import { useTimeRange } from "../../state/recording";
import { Freshness } from "./Freshness";
import { Limits } from "./Limits";
import { ProfileSteps } from "./ProfileSteps";
import { Suspects, TROUBLES } from "./Suspects";
import "./Memory.css";

const LAST_STRETCH: Milliseconds = 30_000;

function Verdict({ investigation }: { investigation: Investigation }): ReactNode {
  const { id, status, verdict } = investigation.suspect;
  const { selecting } = useTimeRange();
  const life = spanOf(investigation);
  const end = status.end && parseInstant(status.end.time);
  return (
    <section className="verdict" aria-label="Verdict">
      <Banner tone={TROUBLES[verdict.trouble].tone}>
        <div className="grow">
          <h2>
            <strong>{verdict.title}</strong>{" "}
            <span className="muted">
              {status.pod || status.service}
              {!status.pod && status.pid !== null && `, pid ${status.pid}`}
            </span>
          </h2>
          <p>
            <Prose text={verdict.explanation} />
          </p>
          <p>
            <span className="muted">Next:</span> <Prose text={verdict.next_check} />
          </p>
        </div>
        {end && end - life.from > LAST_STRETCH + 1000 && (
          <Link className="button" to={{ jvm: id, ...selecting({ from: end - LAST_STRETCH, to: end + 1 }) }}>
            Its last 30 s
          </Link>
        )}
      </Banner>
    </section>
  );
}

function Steps({ incident }: { incident: Incident }): ReactNode {
  const { investigation, evidence } = incident;
  if (!investigation) return evidence && <EvidenceNotice evidence={evidence} />;
  const { namespace, service, pod, data_to } = investigation.suspect.status;
  return (
    <div className="memory column">
      <Verdict investigation={investigation} />
      <Suspects incident={incident} chosen={investigation.suspect} />
      <Freshness investigation={investigation} />
      {data_to && (
        <MarksOf target={`${namespace}/${pod || service}`}>
          <Limits investigation={investigation} />
          <ProfileSteps investigation={investigation} />
        </MarksOf>
      )}
    </div>
  );
}

/** The evidence on an OOM kill or a full heap, in the order that it is best read. */
export function MemoryPage(): ReactNode {
  const { from, to, jvm } = useViewState();
  const view = useView("memory", { from, to, jvm });
  return (
    <>
      <h1 className="unseen">Memory</h1>
      <TimeStrip kind="alloc" />
      <Loaded view={view} className="memory-page">
        {(incident) => <Steps incident={incident} />}
      </Loaded>
    </>
  );
}
