import type { ReactNode } from "react";
import { kindEntry } from "../../api/kinds";
import { selectionOf } from "../../api/selection";
import type { Kind, Top } from "../../api/types";
import { selfOf, useTop } from "../../api/useTop";
import { Loaded } from "../../components/Feedback";
import { Name } from "../../components/Name";
import { showingMethod } from "../../explorer/choice";
import { formatBytes, formatCount, formatWeight } from "../../format/quantities";
import { useViewState } from "../../state/navigation";
import { kindColour } from "../../theme/theme";
import { CARD_ROWS, Card, CardEvidence, CardRow } from "./Card";

/** The total per second of recording. */
function rateOf(top: Top): string | null {
  const { unit, aggregation, subject, has_states } = kindEntry(top.kind);
  if (top.unit === "samples" || aggregation === "level" || top.recorded_ns === 0) return null;
  const perSecond = (top.total / top.recorded_ns) * 1e9;
  if (unit === "bytes") return `${formatBytes(perSecond)}/s`;
  if (unit === "events") return `${perSecond < 10 ? perSecond.toPrecision(2) : formatCount(perSecond)}/s`;
  const average = perSecond < 1e7 ? "under 0.01" : (perSecond / 1e9).toFixed(2);
  // Time with a subject was spent waiting for it, and time without states was spent on a CPU.
  const what = has_states ? "threads" : subject ? "threads waiting" : "cores sampled";
  return `${average} ${what} on average`;
}

function Heaviest({ top, applicationOnly }: { top: Top; applicationOnly: boolean }): ReactNode {
  if (top.evidence) return <CardEvidence evidence={top.evidence} page={top.kind} />;
  const outside = applicationOnly ? top.outside_application : 0;
  const rows = top.rows.filter((row) => selfOf(row, applicationOnly) > 0);
  // Work outside the application earns a row when it outweighs the application's heaviest method.
  const outsideLeads = outside > (rows[0]?.app_self ?? 0);
  return (
    <>
      {outsideLeads && (
        <CardRow to={{ page: top.kind, code: "all" }} weight={outside} of={top}>
          <span className="clip muted">Outside the application</span>
        </CardRow>
      )}
      {rows.slice(0, CARD_ROWS - Number(outsideLeads)).map((row) => (
        <CardRow
          key={row.name}
          to={showingMethod(top.kind, row)}
          weight={selfOf(row, applicationOnly)}
          of={top}
        >
          <Name of={row} />
        </CardRow>
      ))}
    </>
  );
}

/** One kind's cost, and the application methods that are most responsible for it. */
export function CostCard({ kind }: { kind: Kind }): ReactNode {
  // Where no frame is the application's, a Java method is more useful than `libc.so.6`.
  const selection = { ...selectionOf(useViewState(), kind), native: false };
  const view = useTop({ ...selection, sort: "self", limit: CARD_ROWS }, true);
  const top = view.data?.total ? view.data : null;
  return (
    <Card
      name={kindEntry(kind).title}
      page={kind}
      colour={kindColour(kind)}
      total={top && formatWeight(top.total, top.unit)}
      rate={top && rateOf(top)}
    >
      <Loaded view={view}>{(data) => <Heaviest top={data} applicationOnly={view.applicationOnly} />}</Loaded>
    </Card>
  );
}
