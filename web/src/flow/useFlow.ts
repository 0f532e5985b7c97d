import { selectionOf } from "../api/selection";
import type { CallPosition, Invocation, Query, Stretch } from "../api/types";
import { useView, type View } from "../api/useView";
import type { Milliseconds, TimeSpan } from "../format/time";
import { adjust, navigate, useViewState } from "../state/navigation";
import { useSummary } from "../state/recording";
import type { Change, ViewState } from "../state/viewState";
import { lengthOf, useZoom, type Zoom } from "../timeline/useZoom";

const NARROWEST: Milliseconds = 0.0002;
/** The time left free before and after a call that fills the view. */
const MARGIN = 0.025;

/** What all of the flow's requests start from. */
export function flowQuery(state: ViewState): Omit<Query<"flow/call">, "call"> {
  return { ...selectionOf(state), idle: state.idle, estimate: state.estimate };
}

/** The flow's times count from the start of the recording, which keeps their nanoseconds. */
export function spanOfStretch({ start_ns, duration_ns }: Stretch): TimeSpan {
  return { from: start_ns / 1e6, to: (start_ns + duration_ns) / 1e6 };
}

function withMargin(stretch: Stretch): TimeSpan {
  const span = spanOfStretch(stretch);
  const margin = MARGIN * lengthOf(span);
  return { from: Math.max(0, span.from - margin), to: span.to + margin };
}

export interface FlowControls {
  zoom: Zoom;
  selected: View<Invocation | null>;
  /** Selects a call without zooming. */
  select: (call: number | null) => void;
  /** Selects the call, and fills the view with it and its callees. */
  open: (call: CallPosition, change?: Change) => void;
  showAll: () => void;
}

export function useFlow(extent: Stretch | null | undefined): FlowControls {
  const state = useViewState();
  const { duration_ns } = useSummary();
  const zoom = useZoom({
    narrowest: NARROWEST,
    relativeBounds: withMargin(extent ?? { start_ns: 0, duration_ns }),
  });
  return {
    zoom,
    selected: useView("flow/call", state.call === null ? null : { ...flowQuery(state), call: state.call }),
    select: (call) => adjust({ call }),
    open(call, change) {
      const where = { call: call.id, lane: call.thread_key, level: call.depth || null };
      zoom.jump(withMargin(call), { ...where, ...change });
    },
    showAll: () => navigate({ zoom_from: "", zoom_to: "", lane: null, level: null }),
  };
}
