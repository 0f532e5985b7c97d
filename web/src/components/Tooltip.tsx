import { type ReactNode, useLayoutEffect, useRef } from "react";
import { createPortal } from "react-dom";
import type { Pixels } from "./useCanvas";
import "./Tooltip.css";

const GAP: Pixels = 14;

export interface Pointer {
  clientX: Pixels;
  clientY: Pixels;
}

/** Follows the pointer, and stays inside the window. */
export function Tooltip({ at, children }: { at: Pointer; children: ReactNode }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!element.current) return;
    const { offsetWidth, offsetHeight, style } = element.current;
    const left = Math.max(0, Math.min(at.clientX + GAP, innerWidth - offsetWidth - GAP));
    const fitsBelow = at.clientY + GAP + offsetHeight < innerHeight;
    style.translate = `${left}px ${fitsBelow ? at.clientY + GAP : at.clientY - GAP - offsetHeight}px`;
  });
  return createPortal(
    <div className="tooltip" role="tooltip" ref={element}>
      {children}
    </div>,
    document.body,
  );
}
