import type { ReactNode } from "react";
import type { DumpFrame } from "../api/types";
import { Link } from "./Link";
import { Swatch } from "./Name";
import "./Stack.css";

function lineOf(location: string): number | null {
  return Number(/:(\d+)$/.exec(location)?.[1]) || null;
}

/** A dumped thread's frames, innermost first, with the locks that each holds or waits for. */
export function Stack({ frames }: { frames: DumpFrame[] }): ReactNode {
  if (frames.length === 0) return <p className="panel-text">This thread has no Java frames.</p>;
  const numbered = frames.map((frame, depth) => ({ ...frame, depth }));
  return (
    <ol className="stack" aria-label="Stack">
      {numbered.map(({ method, location, category, locks, depth }) => (
        <li
          key={depth}
          className={category === "application" ? undefined : "muted"}
          data-code={method}
          data-line={lineOf(location)}
        >
          <Swatch colour={category} /> {method}
          <wbr />
          <Link
            className="muted"
            to={{ source: method, line: lineOf(location) }}
            title="Show the source"
            tabIndex={-1}
          >
            ({location})
          </Link>
          {locks.length > 0 && <p className="stack-locks">{locks.join("\n")}</p>}
        </li>
      ))}
    </ol>
  );
}
