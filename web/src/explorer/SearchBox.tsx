import type { KeyboardEvent, ReactNode } from "react";
import { IconButton } from "../components/Icon";
import { SearchField } from "../components/SearchField";
import { blocksWhere } from "../flame/layout";
import { formatShare, formatWeight } from "../format/quantities";
import { adjust, useViewState } from "../state/navigation";
import { useShortcut } from "../state/shortcuts";
import type { Graphs } from "./useGraphs";

type Stride = 1 | -1;

function following<Item>(items: Item[], index: number, stride: Stride): Item | undefined {
  return items.at(index === -1 ? Math.min(stride, 0) : (index + stride) % items.length);
}

/** Without a graph, the matches are the rows of whichever tables are shown. */
function stepThroughRows(stride: Stride): void {
  const rows = [...document.querySelectorAll<HTMLElement>("tr[data-match]")];
  const present = rows.findIndex((row) => row.matches(":focus"));
  following(rows, present, stride)?.focus();
}

export function SearchBox({ graphs }: { graphs: Graphs }): ReactNode {
  const { search, layout } = useViewState();
  const matches = graphs.shown.flatMap((graph) =>
    (graph.layout && search !== "" ? blocksWhere(graph.layout, graph.isMatch) : []).map((block) => ({
      graph,
      block,
    })),
  );
  const position = matches.findIndex(({ graph, block }) => graph.cursor === block);
  const {
    matched,
    view: { data: flame },
  } = graphs.main;

  function step(stride: Stride): void {
    const next = following(matches, position, stride);
    if (layout === "table") stepThroughRows(stride);
    else if (next) graphs.choose(next.graph, next.block);
  }

  function onKeyDown(event: KeyboardEvent<HTMLInputElement>): void {
    if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
    else if (event.key !== "Escape") return;
    else if (search === "") event.currentTarget.blur();
    else adjust({ search: "" });
    event.preventDefault();
  }

  useShortcut("nextMatch", () => step(1));
  useShortcut("previousMatch", () => step(-1));

  return (
    <SearchField placeholder="Search: text or regex" onKeyDown={onKeyDown}>
      {flame && matched !== null && (
        <>
          <output
            className="number small"
            title={`${formatWeight(matched, flame.unit)} in stacks with a match`}
          >
            {matched === 0 ? "No match" : `${formatShare(matched, flame.total + flame.missing)} of all`}
            {position >= 0 && ` · ${position + 1}/${matches.length}`}
          </output>
          <IconButton icon="up" label="Previous match" onClick={() => step(-1)} />
          <IconButton icon="down" label="Next match" onClick={() => step(1)} />
        </>
      )}
    </SearchField>
  );
}
