import { useRef } from "react";
import { fetchJson } from "../api/client";
import { useApiUrl } from "../api/source";
import type { Query, TimelineEvent } from "../api/types";
import { useView, type View } from "../api/useView";
import { parseInstant, type TimeSpan } from "../format/time";
import { adjust, useViewState } from "../state/navigation";
import type { Coloured } from "./colours";
import { timelineQuery } from "./useViewport";
import type { Zoom } from "./useZoom";

export interface SelectedEvent {
  view: View<TimelineEvent | null>;
  /** Selects the event of a row that is drawn at, or lies nearest to, a time. */
  selectNear: (row: string, near: TimeSpan) => void;
  step: (step: "previous" | "next") => void;
}

export function spanOfEvent({ time, duration_ns }: TimelineEvent): TimeSpan {
  const from = parseInstant(time);
  return { from, to: from + duration_ns / 1e6 };
}

/** The frame that a user would blame: the innermost of the application, or else the innermost with a line. */
export function responsibleFrame({ frames }: TimelineEvent): TimelineEvent["frames"][number] | undefined {
  return (
    frames.find(({ category }) => category === "application") ?? frames.find(({ line }) => line) ?? frames[0]
  );
}

export function useEvent(zoom: Zoom, coloured: Coloured[]): SelectedEvent {
  const state = useViewState();
  const apiUrl = useApiUrl();
  const query = timelineQuery(state);
  const names = coloured.map(({ name }) => name);
  const view = useView("timeline/event", state.event ? { ...query, id: state.event, coloured: names } : null);
  // Keys may repeat faster than answers come, and each step starts from the one before it.
  const queue = useRef<Promise<string> | null>(null);

  function select(locate: (id: string) => Query<"timeline/event">, staysInView: boolean): void {
    const turn = (queue.current ?? Promise.resolve(state.event)).then(async (id) => {
      const url = apiUrl("timeline/event", { ...query, ...locate(id) });
      // A failure is not shown here, because the request for the rows fails and shows it too.
      const event = await fetchJson<TimelineEvent | null>(url).catch(() => null);
      if (queue.current === turn) queue.current = null;
      if (!event) return id;
      adjust({ event: event.id });
      const { from, to } = spanOfEvent(event);
      if (staysInView && (to < zoom.span.from || from > zoom.span.to)) zoom.centreOn(from);
      return event.id;
    });
    queue.current = turn;
  }

  return {
    view,
    selectNear: (row, { from, to }) =>
      select(() => ({ row, near_from: zoom.offsetOf(from), near_to: zoom.offsetOf(to) }), false),
    step: (step) => select((id) => ({ id, step }), true),
  };
}
