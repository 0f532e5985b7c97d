import { type RefObject, useEffectEvent, useLayoutEffect, useMemo, useState } from "react";
import type { FlameMethod } from "../api/types";
import type { Pixels } from "../components/useCanvas";
import { type Block, blocksWhere, type FlameLayout } from "./layout";
import { type Geometry, ROW_HEIGHT, topOfRow } from "./paintFlame";

interface ScrollTargets {
  layout: FlameLayout;
  geometry: Geometry;
  cursor: Block | null;
  isChosen: (method: FlameMethod) => boolean;
}

interface Scroll {
  scrollTop: Pixels;
  onScroll: () => void;
}

/** Keeps in view whatever changed last: the focus, the chosen method or the cursor. */
export function useFlameScroll(viewport: RefObject<HTMLElement | null>, targets: ScrollTargets): Scroll {
  const { layout, geometry, cursor, isChosen } = targets;
  const [scrollTop, setScrollTop] = useState(0);
  const onScroll = (): void => setScrollTop(viewport.current?.scrollTop ?? 0);

  /** Scrolls until `margin` lies between the row and the edge on the base's side. */
  const scrollToRow = useEffectEvent((row: number, margin: Pixels): void => {
    const offset = geometry.upwards ? geometry.height - margin - ROW_HEIGHT : margin;
    viewport.current?.scrollTo({ top: topOfRow(row, geometry) - offset });
    onScroll();
  });

  const reveal = useEffectEvent((row: number): void => {
    const top = topOfRow(row, geometry) - (viewport.current?.scrollTop ?? 0);
    if (top <= -ROW_HEIGHT / 2 || top + ROW_HEIGHT / 2 >= geometry.height)
      scrollToRow(row, geometry.height / 2);
  });

  const measured = geometry.height > 0;
  const focusedRow = layout.focused.row;
  const cursorRow = cursor?.row;
  const widestChosenRow = useMemo(() => blocksWhere(layout, isChosen)[0]?.row, [layout, isChosen]);
  // A method chosen by a click on a block is in view already.
  const chosenRow = cursor ? undefined : widestChosenRow;
  // Rows that grow upwards move whenever the content's height does.
  const anchor = geometry.upwards ? geometry.contentHeight : Number(measured);

  useLayoutEffect(() => {
    if (anchor > 0) scrollToRow(focusedRow, 2 * ROW_HEIGHT);
  }, [anchor, focusedRow]);
  useLayoutEffect(() => {
    const row = cursorRow ?? chosenRow;
    if (measured && row !== undefined) reveal(row);
  }, [measured, cursorRow, chosenRow]);

  return { scrollTop, onScroll };
}
