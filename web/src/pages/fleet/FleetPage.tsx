import type { ReactNode } from "react";
import type { Fleet } from "../../api/types";
import { useView } from "../../api/useView";
import { EvidenceNotice, Loaded } from "../../components/Feedback";
import { Link } from "../../components/Link";
import { SearchField } from "../../components/SearchField";
import { Diagnosed } from "../../diagnosis/Diagnosed";
import { plural } from "../../format/quantities";
import { formatDatedSpan, spanOf } from "../../format/time";
import { scopedTo } from "../../scope/scoping";
import { Widened } from "../../scope/Widened";
import { serverNow } from "../../state/clock";
import { useViewState } from "../../state/navigation";
import { FleetTable } from "./FleetTable";
import "./Fleet.css";

const TREND_BUCKETS = 30;

function Census({ fleet }: { fleet: Fleet }): ReactNode {
  const jvms = fleet.services.reduce((sum, service) => sum + service.jvms, 0);
  const span = formatDatedSpan(spanOf(fleet), serverNow());
  return [plural(fleet.services.length, "service"), plural(jvms, "JVM"), span].join(" · ");
}

function Ranking(): ReactNode {
  const { namespace } = useViewState();
  const view = useView("fleet", { buckets: TREND_BUCKETS });
  return (
    <>
      <div className="page-heading row">
        <h1>Fleet</h1>
        <p className="clip muted small">{view.data && <Census fleet={view.data} />}</p>
        {namespace && (
          <Link className="link small" to={scopedTo("")}>
            Show all namespaces
          </Link>
        )}
        <span className="grow" />
        <SearchField placeholder="Find a service" />
      </div>
      <Loaded view={view}>
        {(fleet) =>
          fleet.evidence && fleet.services.length === 0 ? (
            <Diagnosed kind="cpu">
              <EvidenceNotice evidence={fleet.evidence} />
            </Diagnosed>
          ) : (
            <div className="panel fleet">
              <FleetTable fleet={fleet} />
              <p className="panel-footer">
                Choose a figure to see the stacks behind it, or a name for the service's overview. Each trend
                is scaled to its own peak, and each bar to the column's largest.
              </p>
            </div>
          )
        }
      </Loaded>
    </>
  );
}

/** A chosen service is marked among its neighbours, since a ranking of one would say nothing. */
export function FleetPage(): ReactNode {
  return (
    <Widened without="service">
      <Ranking />
    </Widened>
  );
}
