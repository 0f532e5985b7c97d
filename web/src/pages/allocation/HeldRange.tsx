import { type ReactNode, useMemo, useState } from "react";
import { SourceContext, useSource } from "../../api/source";
import type { Allocation } from "../../api/types";
import type { View } from "../../api/useView";
import { Loaded } from "../../components/Feedback";
import { Held } from "../../diagnosis/Caveats";
import { useDiagnosis } from "../../diagnosis/Diagnosed";
import { NarrowScopeButton } from "../../diagnosis/NextStep";
import { useViewState } from "../../state/navigation";

/** The server may cut a whole namespace's summary short. The views inside wait for it, and keep to its range. */
export function HeldRange({ view, children }: { view: View<Allocation>; children: ReactNode }): ReactNode {
  const source = useSource();
  const state = useViewState();
  const retention = useDiagnosis()?.data?.held;
  const held = view.data?.held;
  const { from, to } = view.data?.held ? view.data : state;
  const latest = useMemo(
    () => ({ ...source, parameters: { ...source.parameters, from, to } }),
    [source, from, to],
  );
  const [answered, setAnswered] = useState(latest);
  if (!view.loading && answered !== latest) setAnswered(latest);

  if (!source.window || state.service || state.pod) return children;
  return (
    <Loaded view={view}>
      {(allocation) => (
        <SourceContext value={answered}>
          {held && held !== retention && (
            <Held scope={{ ...allocation, held }}>
              <NarrowScopeButton />
            </Held>
          )}
          {children}
        </SourceContext>
      )}
    </Loaded>
  );
}
