import { type ReactNode, useMemo } from "react";
import { SourceContext, useSource } from "../api/source";

const LEVELS = ["namespace", "service", "pod", "container"] as const;

/** The views inside leave out one level of the scope, and all below it. */
export function Widened({
  without,
  children,
}: {
  without: (typeof LEVELS)[number];
  children: ReactNode;
}): ReactNode {
  const source = useSource();
  const wider = useMemo(() => {
    const open = LEVELS.slice(LEVELS.indexOf(without)).map((level) => [level, null]);
    return { ...source, parameters: { ...source.parameters, ...Object.fromEntries(open) } };
  }, [source, without]);
  return <SourceContext value={wider}>{children}</SourceContext>;
}
