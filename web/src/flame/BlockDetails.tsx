import type { ReactNode } from "react";
import { Swatch } from "../components/Name";
import { CATEGORY_LABELS } from "../format/names";
import { formatShare, formatWeight, plural } from "../format/quantities";
import { type Block, type FlameLayout, isMethod } from "./layout";

function sharesOf(block: Block, { flame, focused, base }: FlameLayout): string[] {
  const shares = [`${formatShare(block.total, flame.total)} of all`];
  // Up to the focus, blocks hold only the focused stacks, so their parents' true weight is unknown.
  if (block.row <= focused.row) return block.row < focused.row ? [...shares, "focused stacks only"] : shares;
  shares.push(`${formatShare(block.total, block.parent?.total)} of parent`);
  if (focused !== base) shares.push(`${formatShare(block.total, focused.total)} of focus`);
  return shares;
}

export function BlockDetails({ block, layout }: { block: Block; layout: FlameLayout }): ReactNode {
  const { name, category } = block.method;
  const { unit, total } = layout.flame;
  return (
    <div className="block-details">
      <p>
        <strong>{name}</strong>{" "}
      </p>
      <p className="block-figures">
        {(block.merged > 0 || isMethod(block)) && (
          <span>
            <Swatch colour={category} />{" "}
            {block.merged > 0
              ? `${plural(block.merged, "frame")} too narrow to draw`
              : CATEGORY_LABELS[category]}{" "}
          </span>
        )}
        <span>
          Total <strong>{formatWeight(block.total, unit)}</strong> ({sharesOf(block, layout).join(", ")}){" "}
        </span>
        {isMethod(block) && layout.direction === "callees" && (
          <span>
            Self <strong>{formatWeight(block.self, unit)}</strong> ({formatShare(block.self, total)} of all)
          </span>
        )}
      </p>
    </div>
  );
}
