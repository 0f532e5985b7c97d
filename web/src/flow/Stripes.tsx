import {
  type MouseEvent,
  type PointerEvent,
  type ReactNode,
  useCallback,
  useMemo,
  useRef,
  useState,
} from "react";
import type { Flow, FlowViewport, MethodName } from "../api/types";
import { useLatestView } from "../api/useView";
import { Failure } from "../components/Feedback";
import { Name, ThreadLabel } from "../components/Name";
import { type Pointer, Tooltip } from "../components/Tooltip";
import { type Pixels, useCanvas, useSize } from "../components/useCanvas";
import { formatDuration } from "../format/quantities";
import { navigate, useViewState } from "../state/navigation";
import { usePalette, useTheme } from "../theme/theme";
import { DOUBLING, GRIP, useWheel } from "../timeline/useGestures";
import { lengthOf } from "../timeline/useZoom";
import { patternOf, times } from "./labels";
import { type Item, itemAt, layOut, NARROWEST_STRIPE, SCALE_WIDTH } from "./layout";
import { paintFlow } from "./paintFlow";
import { type FlowControls, flowQuery, spanOfStretch } from "./useFlow";

const NOTHING: FlowViewport = { lanes: [], lane_count: 0, methods: [] };

function Details({ item, methods }: { item: Item; methods: MethodName[] }): ReactNode {
  if ("marker" in item) {
    const { marker } = item;
    return (
      <>
        <p>
          <strong>{times(marker.count)}</strong> {patternOf(marker, methods)}
        </p>
        <p className="muted">{formatDuration(marker.cumulative_ns)} in all. Double-click to unfold it.</p>
      </>
    );
  }
  const { method, duration_ns, crowd_levels } = item.stripe;
  const name = methods[method];
  return (
    <>
      {name && <Name of={name} />}
      <p className="muted">
        {formatDuration(duration_ns)}
        {crowd_levels > 0 && " of calls too short to draw. Double-click to zoom in."}
      </p>
    </>
  );
}

/** A summary for screen readers, which cannot read a canvas. The panels beside it have the details. */
function Markers({ lanes, methods }: FlowViewport): ReactNode {
  const markers = lanes.flatMap((lane) => lane.markers).slice(0, 50);
  return (
    <ul className="unseen" aria-label="Repetitions in view">
      {markers.map((marker) => (
        <li key={`${marker.first_call} ${marker.duration_ns}`}>
          {times(marker.count)} {patternOf(marker, methods)}, {marker.is_folded ? "folded" : "unfolded"}
        </li>
      ))}
    </ul>
  );
}

export function Stripes({ flow, controls }: { flow: Flow; controls: FlowControls }): ReactNode {
  const { zoom, selected, select } = controls;
  const state = useViewState();
  const frame = useRef<HTMLDivElement>(null);
  const size = useSize(frame);
  const query = {
    ...flowQuery(state),
    zoom_from: zoom.offsetOf(zoom.span.from),
    zoom_to: zoom.offsetOf(zoom.span.to),
    pixels: size.height,
    levels: Math.max(1, Math.floor((size.width - SCALE_WIDTH) / NARROWEST_STRIPE)),
    lane: state.lane,
    first_depth: state.level,
    fold: state.fold,
    call: state.fold ? state.call : null,
  };
  const view = useLatestView("flow/viewport", size.height > 0 ? query : null);
  const viewport = view.data ?? NOTHING;
  // The last answer is drawn at the present zoom, so that the picture moves before the next one comes.
  const layout = useMemo(() => layOut(viewport, zoom.span, size), [viewport, zoom.span, size]);
  const [palette, theme, pastBudget] = [usePalette(), useTheme(), flow.past_budget];
  const paint = useCallback(
    (context: CanvasRenderingContext2D) =>
      paintFlow(context, {
        layout,
        methods: viewport.methods,
        pastBudget,
        selected: selected.data,
        palette,
        theme,
      }),
    [layout, viewport, pastBudget, selected.data, palette, theme],
  );
  const canvas = useCanvas(size, paint);

  const [pointer, setPointer] = useState<Pointer | null>(null);
  const [drag, setDrag] = useState<{ y: Pixels; hasMoved: boolean } | null>(null);
  function inside({ clientX, clientY }: Pointer): [x: Pixels, y: Pixels] {
    const { left = 0, top = 0 } = frame.current?.getBoundingClientRect() ?? {};
    return [clientX - left, clientY - top];
  }
  useWheel(frame, (event, across, down) => {
    if (event.shiftKey) zoom.panBy((down || across) / size.height);
    else zoom.zoomBy(2 ** (-down / DOUBLING), inside(event)[1] / size.height);
    event.preventDefault();
  });
  function onPointerDown(event: PointerEvent<HTMLElement>): void {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setDrag({ y: event.clientY, hasMoved: false });
  }
  function onPointerMove({ clientX, clientY }: PointerEvent): void {
    setPointer({ clientX, clientY });
    if (!drag || (!drag.hasMoved && Math.abs(clientY - drag.y) < GRIP)) return;
    zoom.panBy((drag.y - clientY) / size.height);
    setDrag({ y: clientY, hasMoved: true });
  }
  function onPointerUp(event: PointerEvent): void {
    const item = itemAt(...inside(event), layout);
    if (drag && !drag.hasMoved)
      select(item && ("marker" in item ? item.marker.first_call : item.stripe.call));
    setDrag(null);
  }
  function onDoubleClick(event: MouseEvent): void {
    const [x, y] = inside(event);
    const item = itemAt(x, y, layout);
    if (item && "stripe" in item && item.stripe.crowd_levels === 0)
      controls.open({ ...item.stripe, id: item.stripe.call, thread_key: item.column.lane.thread.key });
    else if (item && "marker" in item) {
      // A few rounds, around the pointer.
      const { from, to } = spanOfStretch(item.marker);
      const length = (to - from) * Math.min(1.1, 10 / item.marker.count);
      zoom.zoomBy(Math.max(2, lengthOf(zoom.span) / length), y / size.height);
    } else zoom.zoomBy(4, y / size.height);
  }

  const hovered = pointer && !drag?.hasMoved && itemAt(...inside(pointer), layout);
  const hiddenLanes = viewport.lane_count - viewport.lanes.length;
  return (
    <>
      <div className="flow-lanes small">
        {hiddenLanes > 0 && (
          <span className="muted" title="More threads have calls in view. Choose one, or filter them">
            +{hiddenLanes} more
          </span>
        )}
        {layout.columns.map(({ lane: { thread, has_deeper_calls }, left, width }) => (
          <span key={thread.key} className="row" style={{ left, width }}>
            <button
              type="button"
              className="row"
              title="Show only this thread"
              onClick={() => navigate({ lane: thread.key })}
            >
              <ThreadLabel name={thread.name} />
            </button>
            {has_deeper_calls && (
              <span className="muted clip" title="Double-click a call to see all that it calls">
                goes deeper ›
              </span>
            )}
          </span>
        ))}
      </div>
      {view.error !== null && <Failure view={view} />}
      <div
        className="flow-stripes"
        ref={frame}
        role="img"
        aria-label="Calls over time"
        aria-busy={view.loading}
        style={{ cursor: drag?.hasMoved ? "grabbing" : hovered ? "pointer" : "auto" }}
        {...{ onPointerDown, onPointerMove, onPointerUp, onDoubleClick }}
        onPointerCancel={() => setDrag(null)}
        onPointerLeave={() => setPointer(null)}
      >
        <canvas ref={canvas} />
        {view.data?.lanes.every((lane) => lane.levels === 0) && (
          <p className="placeholder muted">No call in view.</p>
        )}
      </div>
      <Markers {...viewport} />
      {hovered && (
        <Tooltip at={pointer}>
          <Details item={hovered} methods={viewport.methods} />
        </Tooltip>
      )}
    </>
  );
}
