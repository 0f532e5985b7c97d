import type { ReactNode } from "react";
import { Banner } from "../../components/Feedback";
import { Link } from "../../components/Link";
import { splitJavaName } from "../../format/names";
import { plural } from "../../format/quantities";
import { useDeadlocks } from "../deadlocks/useDeadlocks";

export function DeadlockAlerts(): ReactNode {
  const cycles = useDeadlocks().data?.cycles ?? [];
  if (cycles.length === 0) return null;
  const threads = cycles.flatMap((cycle) => cycle.threads);
  const methods = new Set(
    threads.flatMap(({ method }) => (method ? splitJavaName(method, "method").short : [])),
  );
  const behind = new Set(cycles.flatMap((cycle) => cycle.blocked_behind)).size;
  return (
    <Banner tone="danger">
      <p className="grow clip">
        <strong>{cycles.length === 1 ? "Deadlock:" : `${cycles.length} deadlocks:`}</strong>{" "}
        {plural(threads.length, "thread")} wait for each other
        {methods.size > 0 && ` in ${[...methods].join(", ")}`}
        {behind > 0 && `, with ${behind} more blocked behind them`}.
      </p>
      <Link className="link number" to={{ page: "deadlocks" }}>
        Show the {cycles.length === 1 ? "cycle" : "cycles"}
      </Link>
    </Banner>
  );
}
