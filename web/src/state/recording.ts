import { createContext, useContext } from "react";
import { useSource } from "../api/source";
import type { Kind, Summary } from "../api/types";
import { parseTimeSpec, spanOf, type TimeSpan } from "../format/time";
import { useViewState } from "./navigation";
import type { Change, Page } from "./viewState";

export const SummaryContext = createContext<Summary | null>(null);

export function useSummary(): Summary {
  const summary = useContext(SummaryContext);
  if (!summary) throw new Error("The summary is used before it has loaded.");
  return summary;
}

/** With several JVMs, a thread is shown with the name of its Pod. */
export function useHasSeveralJvms(): boolean {
  return useSummary().jvms.length > 1;
}

/** The kind that the page shows. A page that names none gets the first kind that was recorded. */
export function usePageKind(): Kind {
  const { page, events, of } = useViewState();
  const { kinds } = useSummary();
  const recorded = kinds.flatMap(({ kind, source }) => (source === null ? [] : kind));
  const chosen: Partial<Record<Page, string>> = {
    gc: "alloc",
    memory: "alloc",
    timeline: events,
    heatmap: of,
    fidelity: of,
    compare: of,
  };
  const named = chosen[page] ?? page;
  return kinds.find(({ kind }) => kind === named)?.kind ?? recorded[0] ?? "cpu";
}

export interface TimeRange {
  recorded: TimeSpan;
  /** Null when the whole recording is selected. */
  selected: TimeSpan | null;
  /** The change that selects a span. */
  selecting: (span: TimeSpan) => Change;
}

export function useTimeRange(): TimeRange {
  const summary = useContext(SummaryContext);
  const { window } = useSource();
  const { from, to } = useViewState();
  // A window is known before its summary, which may still be that of the window before.
  const recorded = window ?? spanOf({ from: summary?.start ?? "", to: summary?.end ?? "" });
  const selected = {
    from: parseTimeSpec(from, recorded.from) ?? recorded.from,
    to: parseTimeSpec(to, recorded.from) ?? recorded.to,
  };
  const secondsAt = (time: number): number => Math.max(0, time - recorded.from) / 1000;
  return {
    recorded,
    selected: from || to ? selected : null,
    // Rounded outwards, so that a span never loses the event at its edge.
    selecting: (span) => ({
      from: `${Math.floor(secondsAt(span.from) * 1000) / 1000}s`,
      to: `${Math.ceil(secondsAt(span.to) * 1000) / 1000}s`,
    }),
  };
}
