import type { ReactNode } from "react";
import { useIsStored } from "../../api/source";
import type { Diff } from "../../api/types";
import { useView } from "../../api/useView";
import { type Option, Segmented } from "../../components/Controls";
import { Banner, Loaded, Placeholder } from "../../components/Feedback";
import { KindSwitch } from "../../components/KindSwitch";
import { FIRST_ROWS } from "../../components/MoreRows";
import { Prose } from "../../components/Prose";
import { navigate, useViewState } from "../../state/navigation";
import { usePageKind } from "../../state/recording";
import { NO_FOCUS } from "../../state/viewState";
import { DiffGraph } from "./DiffGraph";
import { DiffTable, figureOf } from "./DiffTable";
import { SidePickers } from "./SidePickers";
import { type Between, NO_BEFORE, useBetween, useSides } from "./sides";
import "./Compare.css";

const BETWEEN: Option<Between>[] = [
  { value: "ranges", label: "Time ranges" },
  { value: "recordings", label: "Recordings" },
  { value: "pods", label: "Pods" },
  { value: "labels", label: "Label values" },
];

function Comparison({ diff }: { diff: Diff }): ReactNode {
  const sides = Object.entries({ Before: diff.before, After: diff.after });
  const remarks = sides.flatMap(([name, { evidence, held, gaps }]) =>
    [evidence && `${evidence.explanation} ${evidence.next_check}`, held, gaps].flatMap((remark) =>
      remark ? `${name}: ${remark}` : [],
    ),
  );
  const warnings = [...remarks, ...diff.warnings];
  return (
    <>
      {warnings.length > 0 && (
        <Banner tone="warning">
          <p>
            <Prose text={warnings.join(" ")} />
          </p>
        </Banner>
      )}
      {diff.whole && (
        <section className="compare-whole" aria-label="The whole">
          {diff.whole.summary}
        </section>
      )}
      {diff.graph && (
        <div className="explorer-panels both">
          <DiffTable diff={diff} />
          <DiffGraph diff={diff} />
        </div>
      )}
    </>
  );
}

export function ComparePage(): ReactNode {
  const state = useViewState();
  const { normalise, focus, resolution, code, rows } = state;
  const sides = useSides();
  const options = {
    normalise,
    focus,
    resolution,
    graph: true,
    sort: figureOf(state),
    application_only: code === "application",
  };
  const view = useView("diff", sides && { ...sides, ...options, limit: rows ?? FIRST_ROWS });
  return (
    <div className="explorer column">
      <div className="explorer-heading row">
        <h1>Compare</h1>
        <Segmented
          label="What to compare"
          options={useIsStored() ? BETWEEN : BETWEEN.slice(0, 2)}
          value={useBetween()}
          onChange={(between) => navigate({ ...NO_FOCUS, ...NO_BEFORE, from: "", to: "", between })}
        />
        <span className="grow" />
        <KindSwitch label="Kind" value={usePageKind()} onChange={(of) => navigate({ ...NO_FOCUS, of })} />
        <Segmented
          label="Normalise"
          value={normalise}
          onChange={(normalise) => navigate({ normalise })}
          options={[
            { value: "share", label: "By share", hint: "Against the methods that did not change" },
            { value: "time", label: "By time", hint: "For each second of one JVM" },
          ]}
        />
      </div>
      <SidePickers diff={view.data} />
      {sides ? (
        <Loaded view={view} className="comparison">
          {(diff) => <Comparison diff={diff} />}
        </Loaded>
      ) : (
        <Placeholder>Choose both sides above.</Placeholder>
      )}
    </div>
  );
}
