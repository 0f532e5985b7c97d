import { createElement, Fragment, type ReactNode } from "react";
import { useDiagnosis } from "../diagnosis/Diagnosed";
import { formatDateTime, parseInstant } from "../format/time";

/** The server does not know the reader's time zone, which the charts are in. */
function withLocalTimes(text: string): string {
  return text.replace(/\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, (time) => {
    const instant = parseInstant(time);
    return Number.isNaN(instant) ? time : formatDateTime(instant);
  });
}

/** A sentence from the server. What stands in backticks is code, and nothing is markup. */
export function Prose({ text }: { text: string }): ReactNode {
  const parts = text.split(/`([^`]*)`/);
  return createElement(
    Fragment,
    null,
    ...parts.map((part, index) =>
      index % 2 === 1 ? createElement("code", null, part) : withLocalTimes(part),
    ),
  );
}

export function Notes({ notes }: { notes: string[] }): ReactNode {
  const diagnosis = useDiagnosis()?.data;
  // These two are already shown as banners.
  const unsaid = notes.filter((note) => note !== diagnosis?.held && note !== diagnosis?.gap_note);
  if (unsaid.length === 0) return null;
  return (
    <p className="muted small" role="note">
      <Prose text={unsaid.join(" ")} />
    </p>
  );
}
