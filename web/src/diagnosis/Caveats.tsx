import type { ReactNode } from "react";
import type { Restart } from "../api/types";
import { Banner } from "../components/Feedback";
import { Link } from "../components/Link";
import { Prose } from "../components/Prose";
import { formatClockOf, formatDatedSpan, spanOf } from "../format/time";
import { serverNow } from "../state/clock";
import { useViewState } from "../state/navigation";
import { useDiagnosis } from "./Diagnosed";
import { IngestionLink, TimeButton } from "./NextStep";

interface ShortenedRangeProps {
  scope: { from: string; to: string; held: string };
  /** The ways to narrow what was asked for. */
  children: ReactNode;
}

/** Says that less was analysed than was asked for. */
export function ShortenedRange({ scope, children }: ShortenedRangeProps): ReactNode {
  const span = spanOf(scope);
  return (
    <section className="caveat" aria-label="Effective range">
      <Banner tone="warning">
        <p className="grow">
          {span.from < span.to && <strong>Showing {formatDatedSpan(span, serverNow())}. </strong>}
          <Prose text={scope.held} />
        </p>
        {children}
      </Banner>
    </section>
  );
}

function Restarts({ restarts }: { restarts: Restart[] }): ReactNode {
  const latest = restarts.at(-1);
  if (useViewState().page === "memory" || !latest) return null;
  return (
    <section className="caveat" aria-label="Restarts">
      <Banner tone="warning">
        <p className="grow">
          <strong>
            {restarts.length > 1 && `${restarts.length} restarts, the last of `}
            {latest.target} at {formatClockOf(latest.time)}.
          </strong>{" "}
          {latest.cause} Later samples are of a new JVM.
        </p>
        <Link className="button" to={{ page: "memory" }}>
          Investigate
        </Link>
      </Banner>
    </section>
  );
}

/** Banners for the stored data that a page lacks. An empty page reports gaps in its evidence instead. */
export function Caveats(): ReactNode {
  const diagnosis = useDiagnosis()?.data;
  if (!diagnosis) return null;
  const { held, gap_note, evidence, restarts } = diagnosis;
  return (
    <>
      {held && (
        <ShortenedRange scope={{ ...diagnosis, held }}>
          <TimeButton />
        </ShortenedRange>
      )}
      <Restarts restarts={restarts} />
      {gap_note && !evidence && (
        <section className="caveat" aria-label="Gaps">
          <Banner tone="warning">
            <p className="grow">
              <Prose text={gap_note} />
            </p>
            <span className="swatch gap" /> <span className="muted number">on the charts</span>
            <IngestionLink className="button" />
          </Banner>
        </section>
      )}
    </>
  );
}
