import { type ReactNode, useMemo, useState } from "react";
import { SourceContext, useSource } from "../../api/source";
import type { Allocation } from "../../api/types";
import type { View } from "../../api/useView";
import { Loaded } from "../../components/Feedback";
import { ShortenedRange } from "../../diagnosis/Caveats";
import { useDiagnosis } from "../../diagnosis/Diagnosed";
import { NarrowScopeButton } from "../../diagnosis/NextStep";
import { useViewState } from "../../state/navigation";

/** The server may shorten the range of a whole namespace. The views inside wait for its answer and use that range. */
export function EffectiveRange({
  view,
  children,
}: {
  view: View<Allocation>;
  children: ReactNode;
}): ReactNode {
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
            <ShortenedRange scope={{ ...allocation, held }}>
              <NarrowScopeButton />
            </ShortenedRange>
          )}
          {children}
        </SourceContext>
      )}
    </Loaded>
  );
}
