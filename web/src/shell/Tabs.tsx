import { type ReactNode, useContext } from "react";
import { useIsStored } from "../api/source";
import { Link } from "../components/Link";
import { useDeadlocks } from "../pages/deadlocks/useDeadlocks";
import { navigate } from "../state/navigation";
import { SummaryContext } from "../state/recording";
import { useShortcut } from "../state/shortcuts";
import type { Page } from "../state/viewState";
import { allPages, isOffered, needsStore, pageEntry, usePage } from "./pages";

/** The first five kinds have a number key, so that a further kind does not move the keys 7 to 9. */
function numberedPages(): Page[] {
  return [...allPages().slice(0, 6), "gc", "threads", "deadlocks"];
}

function DeadlockCount(): ReactNode {
  const count = useDeadlocks().data?.cycles.length ?? 0;
  return count > 0 && <span className="badge danger">{count}</span>;
}

function Tab({ page }: { page: Page }): ReactNode {
  const summary = useContext(SummaryContext);
  const isUnrecorded = summary?.kinds.some(({ kind, source }) => kind === page && source === null);
  const { label, hint } = pageEntry(page);
  const unrecorded = useIsStored() ? "Not recorded in this scope and window" : "Not in this recording";
  return (
    <Link
      to={{ page }}
      className={isUnrecorded ? "row unrecorded" : "row"}
      title={isUnrecorded ? unrecorded : hint}
      aria-current={page === usePage() ? "page" : undefined}
    >
      {label}
      {page === "deadlocks" && summary && <DeadlockCount />}
    </Link>
  );
}

export function Tabs(): ReactNode {
  const page = usePage();
  const isStored = useIsStored();
  useShortcut("page", (key) => navigate({ page: numberedPages()[Number(key) - 1] ?? page }));
  useShortcut("timeline", () => navigate({ page: "timeline" }));
  useShortcut("heatmap", () => navigate({ page: "heatmap" }));
  useShortcut("events", () => isStored || navigate({ page: "events" }));
  useShortcut("flow", () => navigate({ page: "flow" }));
  useShortcut("fidelity", () => navigate({ page: "fidelity" }));
  return (
    <nav className="tabs" aria-label="Pages">
      {isStored && (
        <>
          <Tab page="fleet" />
          <span className="divider" />
        </>
      )}
      {allPages()
        .filter((tab) => !needsStore(tab) && isOffered(tab, isStored))
        .map((tab) => (
          <Tab key={tab} page={tab} />
        ))}
      {isStored && (
        <>
          <span className="divider" />
          <Tab page="memory" />
          <Tab page="targets" />
          <Tab page="ingestion" />
        </>
      )}
    </nav>
  );
}
