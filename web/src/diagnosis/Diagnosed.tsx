import { createContext, type ReactNode, useContext } from "react";
import { useIsStored } from "../api/source";
import type { Diagnosis, Gap, Kind } from "../api/types";
import { useView, type View } from "../api/useView";
import { useViewState } from "../state/navigation";

const NO_GAPS: Gap[] = [];
const DiagnosisContext = createContext<View<Diagnosis> | null>(null);
const GapsContext = createContext(NO_GAPS);

/** Of the selected range. Null unless the data is the store's. */
export function useDiagnosis(): View<Diagnosis> | null {
  return useContext(DiagnosisContext);
}

/** Those of the whole window, since the charts show more than the selected range. */
export function useGaps(): Gap[] {
  return useContext(GapsContext);
}

/** Asks the store once what a page's data lacks, for all of the page's parts. */
export function Diagnosed({ kind, children }: { kind: Kind; children: ReactNode }): ReactNode {
  const { from, to } = useViewState();
  const isStored = useIsStored();
  const whole = useView("diagnosis", isStored ? { kind } : null);
  const selected = useView("diagnosis", isStored && (from || to) ? { kind, from, to } : null);
  return (
    <DiagnosisContext value={isStored ? (from || to ? selected : whole) : null}>
      <GapsContext value={whole.data?.gaps ?? NO_GAPS}>{children}</GapsContext>
    </DiagnosisContext>
  );
}
