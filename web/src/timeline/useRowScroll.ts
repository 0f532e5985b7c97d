import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useState } from "react";
import type { Pixels } from "../components/useCanvas";
import { adjust, useViewState } from "../state/navigation";
import { bottomOf, type Row, rowIndexAt } from "./rows";

/** Rows are asked for in steps of this much, so that a little scrolling needs no request. */
const STRIDE: Pixels = 120;
const SETTLING = 200;

export interface RowScroll {
  /** The rows in view, and a few on either side. */
  shown: Row[];
  top: Pixels;
  onScroll: () => void;
  reveal: (row: Row) => void;
}

/** The URL keeps the first row in view, which stays there when the rows change in height or number. */
export function useRowScroll(
  scroller: RefObject<HTMLElement | null>,
  rows: Row[],
  height: Pixels,
): RowScroll {
  const { first_row } = useViewState();
  const [top, setTop] = useState<Pixels>(0);
  const onScroll = (): void => setTop(scroller.current?.scrollTop ?? 0);

  const restore = useEffectEvent((laidOut: Row[]): void => {
    scroller.current?.scrollTo({ top: laidOut.find(({ key }) => key === first_row)?.top ?? 0 });
    onScroll();
  });
  useLayoutEffect(() => restore(rows), [rows]);

  const first = top > 0 ? (rows[rowIndexAt(rows, top)]?.key ?? "") : "";
  useEffect(() => {
    const timer = setTimeout(() => adjust({ first_row: first }), SETTLING);
    return () => clearTimeout(timer);
  }, [first]);

  const start = Math.floor(top / STRIDE) * STRIDE;
  return {
    shown: rows.slice(rowIndexAt(rows, start - STRIDE / 2), rowIndexAt(rows, start + height + STRIDE) + 1),
    top,
    onScroll,
    reveal(row) {
      const now = scroller.current?.scrollTop ?? 0;
      scroller.current?.scrollTo({ top: Math.min(row.top, Math.max(now, bottomOf(row) - height)) });
    },
  };
}
