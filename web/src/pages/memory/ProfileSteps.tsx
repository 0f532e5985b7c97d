/** The steps that other pages have too, limited to one JVM and its lifetime. */

import { type ReactNode, useMemo } from "react";
import { selectionOf } from "../../api/selection";
import { SourceContext, useSource } from "../../api/source";
import type { Evidence, Investigation } from "../../api/types";
import { useView } from "../../api/useView";
import { Loaded } from "../../components/Feedback";
import { Statistics } from "../../components/Panel";
import { Prose } from "../../components/Prose";
import { GraphPanel } from "../../explorer/GraphPanel";
import { TopList } from "../../explorer/TopPanel";
import { useGraphs } from "../../explorer/useGraphs";
import { useViewState } from "../../state/navigation";
import { kindColour, tint } from "../../theme/theme";
import { AllocatingFrames, AllocatingPaths } from "../allocation/AllocationLists";
import { AllocationSummary } from "../allocation/AllocationSummary";
import { PauseChart, statisticsOf } from "../gc/GcCharts";
import { Step } from "./Step";

const ROWS = 8;
const DRAWN_COLLECTIONS = 400;

function Absent({ evidence }: { evidence: Evidence }): ReactNode {
  return (
    <p className="panel-text">
      <Prose text={`${evidence.explanation} ${evidence.next_check}`} />
    </p>
  );
}

function Pauses(): ReactNode {
  const view = useView("gc", { limit: DRAWN_COLLECTIONS });
  return (
    <Step name="GC pauses" hint="A heap that is nearly full shows as ever longer and closer pauses.">
      <Loaded view={view}>
        {(gc) =>
          gc.evidence ? (
            <Absent evidence={gc.evidence} />
          ) : (
            <>
              <Statistics items={statisticsOf(gc)} />
              <PauseChart gc={gc} />
            </>
          )
        }
      </Loaded>
    </Step>
  );
}

function Allocation(): ReactNode {
  const state = useViewState();
  const view = useView("allocation", { ...selectionOf(state, "alloc"), limit: state.rows ?? ROWS });
  const graphs = useGraphs("alloc");
  return (
    <div className="column" style={tint(kindColour("alloc"))}>
      <Step
        name="Allocation totals"
        hint="Allocation samples show where objects were created. They do not show what retains memory."
      >
        <Loaded view={view}>
          {({ evidence }) => (evidence ? <Absent evidence={evidence} /> : <AllocationSummary view={view} />)}
        </Loaded>
      </Step>
      {view.data && !view.data.evidence && (
        <>
          <div className="side-by-side lists">
            <Step name="Top allocating paths" hint="Choose one to focus the graph.">
              <AllocatingPaths allocation={view.data} />
            </Step>
            <Step name="Top self allocating frames" hint="Where the objects were made.">
              <AllocatingFrames allocation={view.data} />
            </Step>
          </div>
          <Step name="Allocation flame graph" hint="Width is bytes allocated." className="graph">
            <GraphPanel graphs={graphs} />
          </Step>
        </>
      )}
    </div>
  );
}

function Cpu(): ReactNode {
  const view = useView("subjects", { ...selectionOf(useViewState()), limit: 0 });
  return (
    <div style={tint(kindColour("cpu"))}>
      <Step
        name="CPU"
        hint="Last, since a JVM that is short of memory spends CPU time on that."
        className="cpu"
      >
        <Loaded view={view}>
          {({ evidence }) => (evidence ? <Absent evidence={evidence} /> : <TopList kind="cpu" focus="" />)}
        </Loaded>
      </Step>
    </div>
  );
}

export function ProfileSteps({ investigation }: { investigation: Investigation }): ReactNode {
  const source = useSource();
  const { from, to } = investigation;
  const { cluster, namespace, service, pod, container, pid, jvm_started } = investigation.suspect.status;
  const narrowed = useMemo(
    () => ({
      ...source,
      parameters: {
        ...source.parameters,
        ...{ cluster, namespace, service, pod, container, from, to },
        pid: pid ?? undefined,
        jvm_started: jvm_started ?? undefined,
      },
    }),
    [source, cluster, namespace, service, pod, container, pid, jvm_started, from, to],
  );
  return (
    <SourceContext value={narrowed}>
      <Pauses />
      <Allocation />
      <Cpu />
    </SourceContext>
  );
}
