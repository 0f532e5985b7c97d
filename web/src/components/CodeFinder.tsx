import { type ReactNode, useState } from "react";
import { selectionOf } from "../api/selection";
import type { Kind, MethodName } from "../api/types";
import { useView } from "../api/useView";
import type { NameLevel } from "../format/names";
import { formatShare } from "../format/quantities";
import { matcherFor } from "../format/search";
import { useViewState } from "../state/navigation";
import { type Option, Segmented } from "./Controls";
import { Loaded, Placeholder } from "./Feedback";
import "./CodeFinder.css";

export const LEVELS: Option<NameLevel>[] = [
  { value: "method", label: "Method" },
  { value: "class", label: "Class" },
  { value: "package", label: "Package" },
];
const MOST_LISTED = 60;

interface CodeFinderProps {
  /** What the code is ranked by. */
  kind: Kind;
  label: string;
  /** A row's name, and whatever chooses it. */
  children: (code: MethodName, level: NameLevel) => ReactNode;
}

/** The heaviest methods, classes or packages of the selection, and a search among all of them. */
export function CodeFinder({ kind, label, children }: CodeFinderProps): ReactNode {
  const [search, setSearch] = useState("");
  const [level, setLevel] = useState<NameLevel>("method");
  const limit = search === "" ? MOST_LISTED : null;
  const view = useView("top", { ...selectionOf(useViewState(), kind), group: level, limit });
  const matches = search === "" ? () => true : matcherFor(search);
  return (
    <>
      <div className="code-finder-search row">
        <input
          className="field grow"
          aria-label={label}
          placeholder="Find"
          spellCheck={false}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
        <Segmented label="Level" options={LEVELS} value={level} onChange={setLevel} />
      </div>
      <Loaded view={view}>
        {(top) => {
          const rows = top.rows.filter(({ name }) => matches(name)).slice(0, MOST_LISTED);
          if (rows.length === 0) return <Placeholder>No selected stack holds such a {level}.</Placeholder>;
          return (
            <ul className="code-finder scroll" aria-label={label}>
              {rows.map((row) => (
                <li key={row.name} className="row">
                  {children(row, level)}
                  <span className="muted number" title="Its Self, as a share of the selection">
                    {formatShare(row.app_self || row.self, top.total)}
                  </span>
                </li>
              ))}
            </ul>
          );
        }}
      </Loaded>
    </>
  );
}
