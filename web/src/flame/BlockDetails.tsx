import type { ReactNode } from "react";
import type { Flame } from "../api/types";
import { Approximate } from "../components/Amount";
import { Swatch } from "../components/Name";
import { formatMargin, intervalOf } from "../format/confidence";
import { CATEGORY_LABELS } from "../format/names";
import { formatShare, formatWeight, plural, type Weight } from "../format/quantities";
import { type Block, type FlameLayout, isMethod, isMissingTime } from "./layout";

function shareOfAll(weight: Weight, { total, missing, effective_samples }: Flame): string {
  const share = `${formatShare(weight, total + missing)} of all`;
  // The missing time has an uncertainty of its own, which the fidelity report gives.
  if (!effective_samples || missing > 0 || weight === 0 || weight === total) return share;
  return `${share} ${formatMargin(weight / total, intervalOf(weight / total, effective_samples))}`;
}

function sharesOf(block: Block, { flame, focused, base }: FlameLayout): string[] {
  const shares = [shareOfAll(block.total, flame)];
  // Up to the focus, blocks hold only the focused stacks, so their parents' true weight is unknown.
  if (block.row <= focused.row) return block.row < focused.row ? [...shares, "focused stacks only"] : shares;
  shares.push(`${formatShare(block.total, block.parent?.total)} of parent`);
  if (focused !== base) shares.push(`${formatShare(block.total, focused.total)} of focus`);
  return shares;
}

export function BlockDetails({ block, layout }: { block: Block; layout: FlameLayout }): ReactNode {
  const { name, category } = block.method;
  const { unit } = layout.flame;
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
        {isMissingTime(block) && <span>CPU time that the sampler missed, estimated </span>}
        <span>
          Total <Approximate weight={layout.direction === "callers" ? block.inlined : 0} unit={unit} />
          <strong>{formatWeight(block.total, unit)}</strong> ({sharesOf(block, layout).join(", ")}){" "}
        </span>
        {isMethod(block) && layout.direction === "callees" && (
          <span>
            Self <Approximate weight={block.inlined} unit={unit} />
            <strong>{formatWeight(block.self, unit)}</strong> ({shareOfAll(block.self, layout.flame)})
          </span>
        )}
      </p>
    </div>
  );
}
