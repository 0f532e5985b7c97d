import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { navigate, stateAfter, useViewState } from "../state/navigation";
import { type Change, formatState } from "../state/viewState";

/** A real link to a changed state, so that it also opens in a new tab. */
export function Link({ to, ...rest }: { to: Change } & ComponentProps<"a">): ReactNode {
  const state = useViewState();
  function follow(event: MouseEvent): void {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a {...rest} href={formatState(stateAfter(state, to))} onClick={follow} />;
}
