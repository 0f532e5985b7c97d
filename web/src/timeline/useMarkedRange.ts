import { parseTimeSpec, type TimeSpan } from "../format/time";
import { adjust, navigate, useViewState } from "../state/navigation";
import { useTimeRange } from "../state/recording";
import type { Change } from "../state/viewState";
import type { Zoom } from "./useZoom";

export const UNMARKED: Change = { marked_from: "", marked_to: "" };

/** A range that has been dragged, and waits to be zoomed to or made a filter. */
export interface MarkedRange {
  span: TimeSpan | null;
  mark: (span: TimeSpan) => void;
  /** Without a range, these act on the time in view. */
  zoomTo: () => void;
  filterTo: () => void;
  zoomAndFilterTo: () => void;
}

export function useMarkedRange(zoom: Zoom): MarkedRange {
  const { marked_from, marked_to } = useViewState();
  const { selecting } = useTimeRange();
  const [from, to] = [marked_from, marked_to].map((spec) => parseTimeSpec(spec, zoom.recorded.from));
  const span = from && to ? { from: Math.min(from, to), to: Math.max(from, to) } : null;
  const target = span ?? zoom.span;
  return {
    span,
    mark: (marked) =>
      adjust({ marked_from: zoom.offsetOf(marked.from), marked_to: zoom.offsetOf(marked.to) }),
    zoomTo: () => navigate({ ...UNMARKED, ...zoom.showing(target) }),
    filterTo: () => navigate({ ...UNMARKED, ...selecting(target) }),
    zoomAndFilterTo() {
      const { from, to } = selecting(target);
      navigate({ ...UNMARKED, from, to, zoom_from: from, zoom_to: to });
    },
  };
}
