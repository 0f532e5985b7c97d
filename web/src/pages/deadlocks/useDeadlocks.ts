import { selectionOf } from "../../api/selection";
import type { Deadlocks } from "../../api/types";
import { useView, type View } from "../../api/useView";
import { useViewState } from "../../state/navigation";

export function useDeadlocks(): View<Deadlocks> {
  return useView("deadlocks", { ...selectionOf(useViewState()), subject: "" });
}
