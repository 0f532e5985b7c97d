import { useEffect, useMemo, useState } from "react";
import { type Instant, type Milliseconds, parseTimeSpec, type TimeSpan } from "../format/time";
import { adjust, navigate, useViewState } from "../state/navigation";
import { useTimeRange } from "../state/recording";
import type { Change } from "../state/viewState";

export const NARROWEST: Milliseconds = 1;
/** Browsers refuse to change the address as often as a wheel turns. */
const SETTLING: Milliseconds = 200;

export interface Zoom {
  recorded: TimeSpan;
  span: TimeSpan;
  /** Writes an instant for the URL or the API. */
  offsetOf: (time: Instant) => string;
  /** The change that shows a span. */
  showing: (span: TimeSpan) => Change;
  /** A step that the back button undoes. */
  jump: (span: TimeSpan, beside?: Change) => void;
  /** Narrows by `factor`, and leaves the time at `share` of the width where it is. */
  zoomBy: (factor: number, share?: number) => void;
  /** The distance is in widths of the view. */
  panBy: (share: number) => void;
  centreOn: (time: Instant) => void;
}

export function lengthOf({ from, to }: TimeSpan): Milliseconds {
  return to - from;
}

export function shareAt(time: Instant, span: TimeSpan): number {
  return (time - span.from) / (lengthOf(span) || 1);
}

export function timeAtShare(share: number, span: TimeSpan): Instant {
  return span.from + share * lengthOf(span);
}

interface Scale {
  narrowest: Milliseconds;
  /** The limits, from the start of the recording. All times then count from there, which keeps their nanoseconds. */
  relativeBounds?: TimeSpan;
}

/** The time in view. It moves at once, and the URL follows when it comes to rest. */
export function useZoom({ narrowest, relativeBounds }: Scale = { narrowest: NARROWEST }): Zoom {
  const { zoom_from, zoom_to } = useViewState();
  const absolute = useTimeRange().recorded;
  const [recorded, start] = relativeBounds ? [relativeBounds, 0] : [absolute, absolute.from];
  function timeOf(spec: string): Instant | null {
    const time = parseTimeSpec(spec, start);
    return time !== null && time >= absolute.from ? time - (absolute.from - start) : time;
  }
  const address = `${zoom_from} ${zoom_to}`;
  const [moving, setMoving] = useState<{ span: TimeSpan; address: string } | null>(null);
  if (moving && moving.address !== address) setMoving(null);

  const heldLength = (length: Milliseconds): Milliseconds =>
    Math.max(narrowest, Math.min(lengthOf(recorded), length));
  function held(span: TimeSpan): TimeSpan {
    const length = heldLength(lengthOf(span));
    const from = Math.max(recorded.from, Math.min(recorded.to - length, span.from));
    return { from, to: from + length };
  }
  const resting = held({
    from: timeOf(zoom_from) ?? recorded.from,
    to: timeOf(zoom_to) ?? recorded.to,
  });
  const offsetOf = (time: Instant): string =>
    `${(Math.max(0, time - start) / 1e3).toFixed(relativeBounds ? 9 : 6).replace(/\.?0+$/, "")}s`;
  function showing(wanted: TimeSpan): Change {
    const span = held(wanted);
    if (lengthOf(span) > lengthOf(recorded) - 0.01) return { zoom_from: "", zoom_to: "" };
    return { zoom_from: offsetOf(span.from), zoom_to: offsetOf(span.to) };
  }
  function move(change: (span: TimeSpan) => TimeSpan): void {
    setMoving((last) => ({ address, span: held(change(last?.span ?? resting)) }));
  }

  const pending = moving && JSON.stringify(showing(moving.span));
  useEffect(() => {
    if (pending === null) return;
    const timer = setTimeout(() => adjust(JSON.parse(pending)), SETTLING);
    return () => clearTimeout(timer);
  }, [pending]);

  const { from, to } = moving?.span ?? resting;
  return {
    recorded,
    span: useMemo(() => ({ from, to }), [from, to]),
    offsetOf,
    showing,
    jump(span, beside) {
      setMoving(null);
      navigate({ ...showing(span), ...beside });
    },
    zoomBy: (factor, share = 0.5) =>
      move((span) => {
        const length = heldLength(lengthOf(span) / factor);
        const start = timeAtShare(share, span) - share * length;
        return { from: start, to: start + length };
      }),
    panBy: (share) => move((span) => ({ from: timeAtShare(share, span), to: timeAtShare(1 + share, span) })),
    centreOn: (time) => move((span) => ({ from: time - lengthOf(span) / 2, to: time + lengthOf(span) / 2 })),
  };
}
