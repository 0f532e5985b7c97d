import { createElement, memo, type ReactNode, useLayoutEffect, useMemo, useRef } from "react";
import type { LineCost, Lines } from "../api/types";
import { Amount, type Whole } from "../components/Amount";
import { adjust } from "../state/navigation";
import { highlight, type Token } from "./highlight";

interface LineProps {
  number: number;
  tokens: Token[];
  cost: LineCost | undefined;
  /** Null for a line without a cost, which then need not be drawn again. */
  whole: Whole | null;
  /** The cost is the chosen method's, and not that of another in its class. */
  isOwn: boolean;
  isCurrent: boolean;
}

const Line = memo(({ number, tokens, cost, whole, isOwn, isCurrent }: LineProps): ReactNode => {
  const parts = tokens.map(({ text, sort }) =>
    sort ? createElement("span", { className: sort }, text) : text,
  );
  return (
    <tr aria-current={isCurrent} className={isOwn ? "own" : undefined}>
      <td>{cost && whole && cost.self > 0 && <Amount weight={cost.self} of={whole} />}</td>
      <td>{cost && whole && <Amount weight={cost.total} of={whole} />}</td>
      <td className="approximate">
        {cost?.approximate && <abbr title="Approximate: compiled code">≈</abbr>}
      </td>
      <th scope="row">
        {number > 0 && (
          <button type="button" tabIndex={-1} onClick={() => adjust({ line: number })}>
            {number}
          </button>
        )}
      </th>
      {createElement("td", { className: "code" }, ...parts)}
    </tr>
  );
});

function remark(text: string): Token[] {
  return text ? [{ text, sort: "comment" }] : [];
}

/** Where a method without costs is likely to be declared. */
function declarationOf(method: string, text: Token[][]): number {
  const [owner = "", name = ""] = method.split(".").slice(-2);
  const wanted = name === "<init>" ? owner.split("$").at(-1) : name;
  const declares = (tokens: Token[]): boolean => {
    const code = tokens.flatMap((token) => (token.sort === "comment" ? [] : token.text)).join("");
    const [before, after] = code.split(` ${wanted}(`);
    return (
      after !== undefined && /[\w>\]]$/.test(before ?? "") && !/\b(return|new|throw|else)$/.test(before ?? "")
    );
  };
  return text.findIndex(declares) + 1;
}

interface ListingProps {
  method: string;
  costs: Lines;
  /** Null when the source was not found, and only the method's lines are listed. */
  source: string | null;
  line: number | null;
}

export function Listing({ method, costs, source, line }: ListingProps): ReactNode {
  const text = useMemo(() => (source === null ? [] : highlight(source)), [source]);
  const own = new Map(costs.lines.map((cost) => [cost.line, cost]));
  const others = new Map(costs.class_lines.map((cost) => [cost.line, cost]));
  const current = line ?? declarationOf(method, text);
  const beyond = "Not in this file: inlined from another, or the file has changed";
  const rows = [
    ...text.map((tokens, index) => ({ number: index + 1, tokens })),
    ...[...own.keys()]
      .filter((number) => number === 0 || number > text.length)
      .map((number) => ({
        number,
        tokens: remark(number === 0 ? "Recorded without a line" : source === null ? "" : beyond),
      })),
  ];

  const table = useRef<HTMLTableElement>(null);
  useLayoutEffect(() => {
    const row = table.current?.querySelector("[aria-current=true]");
    const [box, frame] = [row, table.current?.parentElement].map((each) => each?.getBoundingClientRect());
    if (current >= 0 && box && frame && (box.top < frame.top + 60 || box.bottom > frame.bottom - 60))
      row?.scrollIntoView({ block: "center" });
  }, [current]);

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and takes the keys as the dialog opens
    <div className="listing scroll" tabIndex={0}>
      <table ref={table} aria-label="Lines">
        <thead>
          <tr>
            {["Self", "Total", "", "Line", "Source"].map((label) => (
              <th key={label} scope="col">
                {label === "Source" && source === null ? "" : label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ number, tokens }) => {
            const cost = own.get(number) ?? others.get(number);
            const [isOwn, isCurrent] = [own.has(number), number === current];
            return (
              <Line
                key={number}
                whole={cost ? costs : null}
                {...{ number, tokens, cost, isOwn, isCurrent }}
              />
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
