import { selectionOf } from "../../api/selection";
import type { Check, Fidelity, Kind } from "../../api/types";
import { useView, type View } from "../../api/useView";
import { FIRST_ROWS } from "../../components/MoreRows";
import { useViewState } from "../../state/navigation";

export const GRADES: Record<Check["grade"], { label: string; tone: string }> = {
  good: { label: "Good", tone: "good" },
  note: { label: "Note", tone: "" },
  warning: { label: "Warning", tone: "warning" },
  poor: { label: "Poor", tone: "danger" },
};

export function useFidelity(kind: Kind, rows: number | null = null): View<Fidelity> {
  return useView("fidelity", { ...selectionOf(useViewState(), kind), limit: rows ?? FIRST_ROWS });
}
