import type { ReactNode } from "react";
import type { TimelineEvent } from "../api/types";
import { GapMarks } from "../charts/GapMarks";
import { RestartMarks } from "../charts/RestartMarks";
import type { Pixels } from "../components/useCanvas";
import { useMarks } from "../diagnosis/Diagnosed";
import type { Instant, TimeSpan } from "../format/time";
import { useTimeRange } from "../state/recording";
import { NAME_WIDTH, type Row } from "./rows";
import { responsibleFrame, spanOfEvent } from "./useEvent";
import { shareAt } from "./useZoom";

/** The time in view, and the pixels that it takes. */
export interface Scale {
  span: TimeSpan;
  width: Pixels;
}

/** Clamped near the view, since a deep zoom puts times further out than a browser can lay out. */
function boxOf({ from, to }: TimeSpan, { span, width }: Scale): { left: Pixels; width: Pixels } {
  const x = (time: Instant): Pixels => Math.max(-20, Math.min(width + 20, shareAt(time, span) * width));
  return { left: x(from), width: x(to) - x(from) };
}

interface OverlayProps {
  scale: Scale;
  marked: TimeSpan | null;
  pointer: Instant | null;
}

/** What spans all rows: the time that the filter leaves out, the gaps, the marked range, and the pointer's line. */
export function Overlay({ scale, marked, pointer }: OverlayProps): ReactNode {
  const { selected, recorded } = useTimeRange();
  const { gaps, restarts } = useMarks();
  const x = (time: Instant): number => Math.max(0, Math.min(1, shareAt(time, scale.span))) * scale.width;
  return (
    <div className="timeline-overlay" style={{ left: NAME_WIDTH, width: scale.width }}>
      {selected && (
        <div className="filtered-out" style={boxOf({ from: recorded.from, to: selected.from }, scale)} />
      )}
      {selected && (
        <div className="filtered-out" style={boxOf({ from: selected.to, to: recorded.to }, scale)} />
      )}
      <GapMarks gaps={gaps} span={scale.span} x={x} />
      <RestartMarks restarts={restarts} span={scale.span} x={x} />
      {marked && <div className="time-chart-range" style={boxOf(marked, scale)} />}
      {pointer && (
        <div className="time-chart-pointer" style={{ left: shareAt(pointer, scale.span) * scale.width }} />
      )}
    </div>
  );
}

export function EventMarker({
  event,
  row,
  scale,
}: {
  event: TimelineEvent;
  row: Row;
  scale: Scale;
}): ReactNode {
  const { left, width } = boxOf(spanOfEvent(event), scale);
  const frame = responsibleFrame(event);
  return (
    <div
      className="timeline-overlay"
      style={{ left: NAME_WIDTH, width: scale.width, top: row.top, height: row.height }}
    >
      <div
        className="event-marker"
        data-code={frame?.name}
        data-line={frame?.line}
        style={{ left: left - 2, width: Math.max(2, width) + 4 }}
      />
    </div>
  );
}
