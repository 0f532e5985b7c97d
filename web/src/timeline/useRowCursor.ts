import { useEffect, useEffectEvent, useState } from "react";
import { adjust, useViewState } from "../state/navigation";
import { toggle } from "../state/viewState";
import { TIMELINE_KEYS, usePageKeys } from "./keys";
import { clampTo, ROW_HEIGHT, type Row } from "./rows";
import { type SelectedEvent, spanOfEvent } from "./useEvent";
import { type MarkedRange, UNMARKED } from "./useMarkedRange";
import type { RowScroll } from "./useRowScroll";
import { shareAt, timeAtShare, type Zoom } from "./useZoom";

/** What the parts of the timeline work on together. */
export interface Controls {
  zoom: Zoom;
  range: MarkedRange;
  selected: SelectedEvent;
}

export interface RowCursor {
  row: Row | undefined;
  moveTo: (row: Row) => void;
  togglePool: (row: Row) => void;
}

/** The row that the keys act on, and those keys. */
export function useRowCursor(rows: Row[], scroll: RowScroll, { zoom, range, selected }: Controls): RowCursor {
  const state = useViewState();
  const event = selected.view.data;
  const [key, setKey] = useState(state.event.split(".")[0]);
  const index = rows.findIndex((candidate) => candidate.key === key);
  const row = rows[index];
  const held = event ? spanOfEvent(event) : null;
  const isInView = held && held.to >= zoom.span.from && held.from <= zoom.span.to;
  const time = isInView ? Math.max(held.from, zoom.span.from) : timeAtShare(0.5, zoom.span);

  const follow = useEffectEvent((eventRow: string): void => setKey(key && row ? key : eventRow));
  useEffect(() => {
    if (event) follow(event.row);
  }, [event]);

  function enter(target: Row | undefined): void {
    if (!target) return;
    setKey(target.key);
    scroll.reveal(target);
    if (target.isOpen === null) selected.selectNear(target.key, { from: time, to: time + 0.001 });
  }
  const firstThread = scroll.shown.find(({ isOpen, top }) => isOpen === null && top >= scroll.top);
  const togglePool = ({ pool }: Row): void => adjust({ toggled: toggle(state.toggled, pool.name) });

  usePageKeys(TIMELINE_KEYS, {
    step(isNext) {
      if (state.event && event !== null) selected.step(isNext ? "next" : "previous");
      else enter(row?.isOpen === null ? row : firstThread);
    },
    row: (isDown) => enter(row ? rows[index + (isDown ? 1 : -1)] : (firstThread ?? rows[0])),
    pan: (isRight) => zoom.panBy(isRight ? 0.1 : -0.1),
    height(isLower) {
      const height = clampTo(ROW_HEIGHT, state.height) * (isLower ? 0.8 : 1.25);
      adjust({ height: clampTo(ROW_HEIGHT, Math.round(height)) });
    },
    zoom: (isOut) => zoom.zoomBy(isOut ? 0.5 : 2, shareAt(time, zoom.span)),
    whole: () => zoom.jump(zoom.recorded),
    mark(isEnd) {
      const [edges, known] = [held ?? { from: time, to: time }, range.span ?? zoom.span];
      range.mark(isEnd ? { from: known.from, to: edges.to } : { from: edges.from, to: known.to });
    },
    zoomTo: range.zoomTo,
    filterTo: range.filterTo,
    toggle() {
      if (!row || row.pool.threads.length === 1) return;
      setKey(row.pool.key);
      togglePool(row);
    },
    clear: () => adjust(range.span ? UNMARKED : { event: "" }),
  });
  return { row, moveTo: (target) => setKey(target.key), togglePool };
}
