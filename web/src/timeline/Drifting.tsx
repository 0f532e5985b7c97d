import { createContext, type ReactNode, useContext } from "react";
import type { TimeSpan } from "../format/time";
import type { Scale } from "./Overlay";
import { shareAt } from "./useZoom";

/** A CSS transform. As a CSS variable, it would restyle every label in every frame of a pan. */
export const Drift = createContext("none");

export function driftOf(drawn: TimeSpan, { span, width }: Scale): string {
  const [left, right] = [shareAt(drawn.from, span), shareAt(drawn.to, span)];
  const isAtRest = Math.abs(left) * width < 0.75 && Math.abs(right - 1) * width < 0.75;
  return isAtRest ? "none" : `translateX(${left * width}px) scaleX(${right - left})`;
}

/** Moves and stretches the last picture to where its time now is, until a new one comes. */
export function Drifting({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="drifting" style={{ transform: useContext(Drift) }} aria-hidden>
      {children}
    </div>
  );
}
