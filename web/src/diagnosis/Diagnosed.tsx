import { createContext, type ReactNode, useContext, useMemo } from "react";
import { useIsStored } from "../api/source";
import type { Diagnosis, Kind } from "../api/types";
import { useView, type View } from "../api/useView";
import { useViewState } from "../state/navigation";

type Marks = Pick<Diagnosis, "gaps" | "restarts">;

const NO_MARKS: Marks = { gaps: [], restarts: [] };
const DiagnosisContext = createContext<View<Diagnosis> | null>(null);
const MarksContext = createContext(NO_MARKS);

/** The diagnosis of the selected range. Null unless the data is the store's. */
export function useDiagnosis(): View<Diagnosis> | null {
  return useContext(DiagnosisContext);
}

/** The gaps and restarts of the whole window, since the charts show more than the selected range. */
export function useMarks(): Marks {
  return useContext(MarksContext);
}

/** Keeps the marks of one `namespace/pod`. */
export function MarksOf({ target, children }: { target: string; children: ReactNode }): ReactNode {
  const all = useMarks();
  const own = useMemo(() => {
    const isOwn = (mark: { target: string }): boolean => mark.target === target;
    return { gaps: all.gaps.filter(isOwn), restarts: all.restarts.filter(isOwn) };
  }, [all, target]);
  return <MarksContext value={own}>{children}</MarksContext>;
}

/** Asks the store once what a page's data lacks, for all of the page's parts. */
export function Diagnosed({ kind, children }: { kind: Kind; children: ReactNode }): ReactNode {
  const { from, to } = useViewState();
  const isStored = useIsStored();
  const whole = useView("diagnosis", isStored ? { kind } : null);
  const selected = useView("diagnosis", isStored && (from || to) ? { kind, from, to } : null);
  return (
    <DiagnosisContext value={isStored ? (from || to ? selected : whole) : null}>
      <MarksContext value={whole.data ?? NO_MARKS}>{children}</MarksContext>
    </DiagnosisContext>
  );
}
