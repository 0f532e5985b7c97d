import type { ReactNode } from "react";
import type { Restart } from "../api/types";
import type { Pixels } from "../components/useCanvas";
import { formatClock, type Instant, parseInstant, type TimeSpan } from "../format/time";

/** The room that a label needs after its mark, and how near the pointer must be to hover over a mark. */
const LABEL_WIDTH: Pixels = 56;
const REACH: Pixels = 6;

interface RestartsOnAxis {
  restarts: Restart[];
  x: (time: Instant) => Pixels;
}

export function RestartMarks({ restarts, span, x }: RestartsOnAxis & { span: TimeSpan }): ReactNode {
  const marks = restarts
    .map((restart) => ({ ...restart, instant: parseInstant(restart.time) }))
    .filter(({ instant }) => span.from <= instant && instant <= span.to);
  return marks.map(({ instant, target, is_oom_kill }, index) => {
    const room = x(marks[index + 1]?.instant ?? span.to) - x(instant);
    return (
      <div key={`${instant} ${target}`} className="restart" style={{ left: x(instant) }}>
        {room >= LABEL_WIDTH && <span>{is_oom_kill ? "OOM kill" : "Restart"}</span>}
      </div>
    );
  });
}

/** For a tooltip. */
export function RestartsAt({ restarts, x, time }: RestartsOnAxis & { time: Instant }): ReactNode {
  const near = restarts.filter((restart) => Math.abs(x(parseInstant(restart.time)) - x(time)) <= REACH);
  const [first] = near;
  if (!first) return null;
  return (
    <p>
      <strong>
        {first.target} at {formatClock(parseInstant(first.time))}
        {near.length > 1 && `, and ${near.length - 1} more`}:
      </strong>{" "}
      {first.cause}
    </p>
  );
}
