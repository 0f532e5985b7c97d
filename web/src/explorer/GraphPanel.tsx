import type { ReactNode } from "react";
import { type Option, Segmented, Switch } from "../components/Controls";
import { Loaded, Placeholder } from "../components/Feedback";
import { Link } from "../components/Link";
import { Legend } from "../components/Name";
import { Panel } from "../components/Panel";
import { BlockDetails } from "../flame/BlockDetails";
import { Breadcrumb } from "../flame/Breadcrumb";
import { FlameGraph } from "../flame/FlameGraph";
import { type FlameLayout, isMethod, isMissingTime } from "../flame/layout";
import type { Graph } from "../flame/useGraph";
import { CATEGORIES, CATEGORY_LABELS } from "../format/names";
import { EMBEDDED_REPORT } from "../report/embedded";
import { navigate, useViewState } from "../state/navigation";
import { useShortcut } from "../state/shortcuts";
import { NO_FOCUS, type ViewState } from "../state/viewState";
import type { Graphs } from "./useGraphs";

function GraphBody({
  graph,
  layout,
  graphs,
}: {
  graph: Graph;
  layout: FlameLayout;
  graphs: Graphs;
}): ReactNode {
  const { graph: shape, method } = useViewState();
  // While loading, the path may lie in narrow frames that the next answer unfolds.
  if (layout.flame.focus_missing || (layout.lacksFocus && !graph.view.loading)) {
    return (
      <Placeholder>
        No selected stack follows the focused path.{" "}
        <button type="button" className="link" onClick={() => navigate(NO_FOCUS)}>
          Leave the focus
        </button>
      </Placeholder>
    );
  }
  if (layout.flame.root === 0)
    return <Placeholder>No selected stack holds {method || "a frame"}.</Placeholder>;
  const upwards = shape === "method" && layout.direction === "callers";
  return (
    <>
      <Breadcrumb layout={layout} onFocus={graph.focusOn} />
      <FlameGraph
        name={shape !== "method" ? "Flame graph" : upwards ? "Callers" : "Callees"}
        graph={graph}
        layout={layout}
        upwards={upwards}
        isChosen={graphs.isChosen}
        onChoose={(block) => graphs.choose(graph, block)}
      />
    </>
  );
}

function CursorDetails({ graph }: { graph: Graph | undefined }): ReactNode {
  if (!graph?.cursor || !graph.layout) {
    return <p>Click a block for its figures, and double-click to focus on it. Arrow keys walk the blocks.</p>;
  }
  const { cursor, layout, focusOn } = graph;
  return (
    <>
      <div className="grow">
        <BlockDetails block={cursor} layout={layout} />
      </div>
      {isMethod(cursor) && !EMBEDDED_REPORT && (
        <Link className="button" to={{ source: cursor.method.name }}>
          Source
        </Link>
      )}
      {cursor !== layout.focused && !isMissingTime(cursor) && !(EMBEDDED_REPORT && cursor.merged > 0) && (
        <button type="button" className="button" onClick={() => focusOn(cursor)}>
          {cursor.merged > 0 ? "Unfold" : "Focus"}
        </button>
      )}
    </>
  );
}

/** An exported page has only the graphs that were drawn for it. */
function isOffered(graph: ViewState["graph"]): boolean {
  return (
    !EMBEDDED_REPORT ||
    graph === "top_down" ||
    (graph === "leaf_first" && EMBEDDED_REPORT.leaf_first !== null)
  );
}

export function GraphPanel({ graphs }: { graphs: Graphs }): ReactNode {
  const state = useViewState();
  const active = graphs.shown.find((graph) => graph.cursor);
  const cursorMethod = active?.cursor && isMethod(active.cursor) ? active.cursor.method.name : "";
  const candidate = cursorMethod || (state.group === "method" ? state.chosen : "") || state.method;
  const present = new Set(
    graphs.shown.flatMap(({ view }) => view.data?.methods.map(({ category }) => category)),
  );

  function show(graph: ViewState["graph"]): void {
    if ((graph === "method" && candidate === "") || !isOffered(graph)) return;
    graphs.main.moveCursor(null);
    navigate({ ...NO_FOCUS, graph, method: graph === "method" ? candidate : "" });
  }
  useShortcut("leafFirst", () => show(state.graph === "leaf_first" ? "top_down" : "leaf_first"));
  useShortcut("callers", () => show(state.method === candidate ? "top_down" : "method"));

  const shapes: Option<ViewState["graph"]>[] = [
    { value: "top_down", label: "Top down", hint: "From each thread's first frame to its callees" },
    { value: "leaf_first", label: "Leaf first", hint: "From where the cost arose back to its callers" },
    {
      value: "method",
      label: "Callers and callees",
      hint: "Of the method chosen in the table or the graph",
      disabled: candidate === "",
    },
  ];
  const header = (
    <>
      <Segmented
        label="Graph"
        value={state.graph}
        onChange={show}
        options={shapes.filter(({ value }) => isOffered(value))}
      />
      {graphs.main.view.data?.kind === "cpu" && !EMBEDDED_REPORT && (
        <Switch
          checked={state.missing}
          hint="Draw the CPU time that has no sample as a block of its own, where that time is known"
          onChange={(missing) => navigate({ missing })}
        >
          Missing time
        </Switch>
      )}
      <span className="grow" />
      <Legend
        items={CATEGORIES.filter((one) => present.has(one)).map((colour) => ({
          colour,
          label: CATEGORY_LABELS[colour],
        }))}
      />
    </>
  );
  const bodies = graphs.shown.map((graph) => (
    <Loaded key={graph === graphs.main ? "main" : "callers"} view={graph.view}>
      {() => graph.layout && <GraphBody graph={graph} layout={graph.layout} graphs={graphs} />}
    </Loaded>
  ));
  return (
    <Panel name="Flame Graph" header={header}>
      {bodies.length > 1 && bodies[0]}
      {bodies.length > 1 && (
        <p className="graph-divider clip">
          ↑ Callers and ↓ callees of <strong>{state.method}</strong>
        </p>
      )}
      {bodies.at(-1)}
      <section className="panel-footer graph-footer row" aria-label="Block">
        <CursorDetails graph={active} />
      </section>
    </Panel>
  );
}
