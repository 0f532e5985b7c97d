import type { ReactNode } from "react";
import type { Gap } from "../api/types";
import type { Pixels } from "../components/useCanvas";
import { type Instant, spanOf, type TimeSpan } from "../format/time";

const NARROWEST: Pixels = 3;

/** Many JVMs often lack the same time, and their marks would pile up into a solid one. */
function merged(gaps: Gap[]): TimeSpan[] {
  const spans: TimeSpan[] = [];
  for (const span of gaps.map(spanOf)) {
    const last = spans.at(-1);
    if (last && span.from <= last.to) last.to = Math.max(last.to, span.to);
    else spans.push(span);
  }
  return spans;
}

interface GapMarksProps {
  gaps: Gap[];
  span: TimeSpan;
  x: (time: Instant) => Pixels;
}

export function GapMarks({ gaps, span, x }: GapMarksProps): ReactNode {
  return merged(gaps)
    .filter(({ from, to }) => to >= span.from && from <= span.to)
    .map(({ from, to }) => (
      <div
        key={from}
        className="gap"
        style={{ left: x(from), width: Math.max(NARROWEST, x(to) - x(from)) }}
      />
    ));
}

/** For a tooltip. */
export function GapsAt({ gaps, time }: { gaps: Gap[]; time: Instant }): ReactNode {
  const [first, ...others] = gaps.filter((gap) => spanOf(gap).from <= time && time <= spanOf(gap).to);
  if (!first) return null;
  return (
    <p>
      <strong>
        Gap in {first.target}
        {others.length > 0 && ` and ${others.length} more`}:
      </strong>{" "}
      {first.reason}
    </p>
  );
}
