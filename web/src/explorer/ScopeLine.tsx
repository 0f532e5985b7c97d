import type { ReactNode } from "react";
import { kindEntry } from "../api/kinds";
import type { Scope } from "../api/types";
import { Switch } from "../components/Controls";
import { Link } from "../components/Link";
import { formatDuration, formatWeight, isCount, plural, withoutZeros } from "../format/quantities";
import { navigate, useViewState } from "../state/navigation";

/** How much was selected, and where the figures come from. */
export function ScopeLine({ scope }: { scope: Scope }): ReactNode {
  const period = scope.period_ns === null ? "" : ` every ${withoutZeros(formatDuration(scope.period_ns))}`;
  const facts = [
    ...(isCount(scope.unit)
      ? []
      : [plural(scope.samples, scope.effective_samples === null ? "wait" : "sample")]),
    plural(scope.threads, "thread"),
    `${scope.source}${period}`,
  ].join(" · ");
  return (
    <p className="clip" title={facts}>
      <strong data-testid="total">{formatWeight(scope.total, scope.unit)}</strong>{" "}
      <span className="muted small">· {facts}</span>
    </p>
  );
}

/** The weight that the total leaves out, and the controls that include it. */
export function HiddenWeight({ scope }: { scope: Scope }): ReactNode {
  const { idle } = useViewState();
  return (
    <>
      {scope.hidden_jvm_threads > 0 && (
        <Link className="link small" to={{ view: "expert" }} title="Show them, in expert mode">
          +{formatWeight(scope.hidden_jvm_threads, scope.unit)} in JVM threads
        </Link>
      )}
      {kindEntry(scope.kind).has_states && (
        <Switch
          checked={idle}
          hint="Pool threads waiting for work, accept and idle selectors"
          onChange={(checked) => navigate({ idle: checked })}
        >
          Idle time
          {scope.hidden_idle > 0 && (
            <span className="muted">{formatWeight(scope.hidden_idle, scope.unit)} hidden</span>
          )}
        </Switch>
      )}
    </>
  );
}
