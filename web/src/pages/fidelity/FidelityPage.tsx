import type { ReactNode } from "react";
import type { Check, Fidelity, Kind } from "../../api/types";
import { TimeStrip } from "../../charts/TimeStrip";
import { EvidenceNotice, Loaded } from "../../components/Feedback";
import { KindSwitch } from "../../components/KindSwitch";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { Prose } from "../../components/Prose";
import { ScopeLine } from "../../explorer/ScopeLine";
import { navigate, useViewState } from "../../state/navigation";
import { usePageKind } from "../../state/recording";
import { Flaws, MissingTime } from "./FidelityTables";
import { GRADES, useFidelity } from "./useFidelity";
import "./Fidelity.css";

function CheckItem({ check, kind }: { check: Check; kind: Kind }): ReactNode {
  const { label, tone } = GRADES[check.grade];
  return (
    <li className="check">
      <span className={`badge ${tone}`}>{label}</span>
      <h3>{check.title}</h3>
      <p>
        <Prose text={check.finding} />
      </p>
      {check.remedy && (
        <p className="muted">
          <strong>Remedy</strong> <Prose text={check.remedy} />{" "}
          {check.topic === "inlining" && (
            <Link className="link" to={{ page: kind, fold_inlined: true }}>
              Fold them
            </Link>
          )}
        </p>
      )}
    </li>
  );
}

function Report({ fidelity }: { fidelity: Fidelity }): ReactNode {
  const { checks, evidence, kind, cpu_time, flaws } = fidelity;
  if (evidence && checks.length === 0) return <EvidenceNotice evidence={evidence} />;
  return (
    <div className="fidelity-panels">
      <Panel name="Checks">
        <ul className="scroll">
          {checks.map((check) => (
            <CheckItem key={check.finding} check={check} kind={kind} />
          ))}
        </ul>
      </Panel>
      <div className="column">
        {flaws.length > 0 && <Flaws fidelity={fidelity} />}
        {kind === "cpu" && cpu_time && <MissingTime fidelity={fidelity} time={cpu_time} />}
      </div>
    </div>
  );
}

export function FidelityPage(): ReactNode {
  const kind = usePageKind();
  const view = useFidelity(kind, useViewState().rows);
  return (
    <>
      <TimeStrip kind={kind} />
      <div className="fidelity column">
        <div className="explorer-heading row">
          <h1>Fidelity</h1>
          <div className="grow">{view.data?.source && <ScopeLine scope={view.data} />}</div>
          <KindSwitch label="Profile" onlyRecorded value={kind} onChange={(of) => navigate({ of })} />
        </div>
        <Loaded view={view}>{(fidelity) => <Report fidelity={fidelity} />}</Loaded>
      </div>
    </>
  );
}
