import { createElement, Fragment, type ReactNode } from "react";
import { useDiagnosis } from "../diagnosis/Diagnosed";

/** A sentence from the server. What stands in backticks is code, and nothing is markup. */
export function Prose({ text }: { text: string }): ReactNode {
  const parts = text.split(/`([^`]*)`/);
  return createElement(
    Fragment,
    null,
    ...parts.map((part, index) => (index % 2 === 1 ? createElement("code", null, part) : part)),
  );
}

export function Notes({ notes }: { notes: string[] }): ReactNode {
  const diagnosis = useDiagnosis()?.data;
  // Those two head the page already.
  const unsaid = notes.filter((note) => note !== diagnosis?.held && note !== diagnosis?.gap_note);
  if (unsaid.length === 0) return null;
  return (
    <p className="muted small" role="note">
      <Prose text={unsaid.join(" ")} />
    </p>
  );
}
