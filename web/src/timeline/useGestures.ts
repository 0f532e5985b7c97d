import {
  type ComponentProps,
  type MouseEvent,
  type PointerEvent,
  type RefObject,
  useEffect,
  useEffectEvent,
  useState,
} from "react";
import type { Pointer } from "../components/Tooltip";
import type { Pixels } from "../components/useCanvas";
import type { Instant, TimeSpan } from "../format/time";
import { NAME_WIDTH } from "./rows";
import type { Controls } from "./useRowCursor";
import { shareAt, timeAtShare } from "./useZoom";

/** A shorter drag is a click, and a press this near the range's edge moves that edge. */
export const GRIP: Pixels = 4;
/** The wheel doubles the zoom in this much of its travel. */
export const DOUBLING: Pixels = 200;
const LINE: Pixels = 33;

type Drag = { sort: "pan"; x: Pixels } | { sort: "mark"; x: Pixels; anchor: Instant };

export interface Gestures {
  pointer: Pointer | null;
  /** The range that is being dragged. */
  dragged: TimeSpan | null;
  cursor: string;
  timeAt: (pointer: Pointer) => Instant;
  handlers: ComponentProps<"div">;
}

/** Gives the wheel's travel in pixels. React's own listener is passive, and could not keep the page from zooming. */
export function useWheel(
  frame: RefObject<HTMLElement | null>,
  onTurn: (event: WheelEvent, across: Pixels, down: Pixels) => void,
): void {
  const onWheel = useEffectEvent((event: WheelEvent): void => {
    const unit = event.deltaMode ? LINE : 1;
    onTurn(event, event.deltaX * unit, event.deltaY * unit);
  });
  useEffect(() => {
    const element = frame.current;
    element?.addEventListener("wheel", onWheel, { passive: false });
    return () => element?.removeEventListener("wheel", onWheel);
  }, [frame]);
}

/** Dragging, the wheel and double clicks, over the ruler, the bands and the rows alike. */
export function useGestures(
  frame: RefObject<HTMLElement | null>,
  width: Pixels,
  { zoom, range }: Controls,
  onClick: (pointer: Pointer) => void,
): Gestures {
  const [pointer, setPointer] = useState<(Pointer & { share: number }) | null>(null);
  const [drag, setDrag] = useState<Drag | null>(null);
  const shareOf = ({ clientX }: Pointer): number =>
    (clientX - (frame.current?.getBoundingClientRect().left ?? 0) - NAME_WIDTH) / width;
  const timeOf = (share: number): Instant => timeAtShare(Math.max(0, Math.min(1, share)), zoom.span);

  function oppositeEdge(share: number): Instant | null {
    const isNear = (edge: Instant): boolean => Math.abs(shareAt(edge, zoom.span) - share) * width < GRIP;
    if (!range.span) return null;
    return isNear(range.span.from) ? range.span.to : isNear(range.span.to) ? range.span.from : null;
  }
  const ends =
    drag?.sort === "mark" && pointer && Math.abs(pointer.clientX - drag.x) >= GRIP
      ? [drag.anchor, timeOf(pointer.share)]
      : null;
  const dragged = ends && { from: Math.min(...ends), to: Math.max(...ends) };

  function onPointerDown(event: PointerEvent<HTMLElement>): void {
    const share = shareOf(event);
    if (event.button > 1 || share < 0 || share > 1) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    const isOnRuler = event.target instanceof Element && event.target.closest(".ruler");
    if (isOnRuler || event.shiftKey || event.button === 1) setDrag({ sort: "pan", x: event.clientX });
    else setDrag({ sort: "mark", x: event.clientX, anchor: oppositeEdge(share) ?? timeOf(share) });
  }

  function onPointerMove(event: PointerEvent): void {
    const { clientX, clientY, movementX } = event;
    if (drag?.sort !== "pan") setPointer({ clientX, clientY, share: shareOf(event) });
    else if (movementX !== 0) {
      zoom.panBy((drag.x - clientX) / width);
      setDrag({ sort: "pan", x: clientX });
      setPointer(null);
    }
  }

  function onPointerUp(event: PointerEvent): void {
    if (dragged) range.mark(dragged);
    else if (event.button === 0 && drag?.sort !== "pan" && shareOf(event) <= 1) onClick(event);
    setDrag(null);
  }

  function onDoubleClick(event: MouseEvent): void {
    if (shareOf(event) >= 0) zoom.zoomBy(event.shiftKey || event.altKey ? 1 / 4 : 4, shareOf(event));
  }

  useWheel(frame, (event, across, down) => {
    const scroller = event.target instanceof Element && event.target.closest("[role=tree]");
    const scrolls = scroller && scroller.scrollHeight > scroller.clientHeight;
    if (event.shiftKey || Math.abs(across) > Math.abs(down)) zoom.panBy((across || down) / width);
    else if (event.ctrlKey || event.metaKey || !scrolls)
      zoom.zoomBy(2 ** (-down / DOUBLING), Math.max(0, Math.min(1, shareOf(event))));
    else return;
    event.preventDefault();
  });

  const isOnEdge = pointer && oppositeEdge(pointer.share) !== null;
  return {
    pointer: pointer && (dragged || (pointer.share >= 0 && pointer.share <= 1)) ? pointer : null,
    dragged,
    cursor: drag?.sort === "pan" ? "grabbing" : isOnEdge || dragged ? "ew-resize" : "auto",
    timeAt: (at) => timeOf(shareOf(at)),
    handlers: {
      onPointerDown,
      onPointerMove,
      onPointerUp,
      onDoubleClick,
      onPointerCancel: () => setDrag(null),
      onPointerLeave: () => setPointer(null),
    },
  };
}
