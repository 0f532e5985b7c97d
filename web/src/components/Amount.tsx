import type { ReactNode } from "react";
import type { Unit } from "../api/types";
import { describeInterval, formatMargin, intervalOf } from "../format/confidence";
import { formatFigure, formatShare, formatWeight, isCount, type Weight } from "../format/quantities";
import type { Column } from "./Table";
import "./Amount.css";

export interface Whole {
  total: Weight;
  unit: Unit;
  /** Set when shares are estimates from samples. */
  effective_samples?: number | null;
}

/** Says that `weight`, a part of some self time, lies in inlined frames. */
export function Approximate({ weight, unit }: { weight: Weight; unit: Unit }): ReactNode {
  const hint = `Approximate: ${formatWeight(weight, unit)} of it is in inlined frames, and may be a neighbour's`;
  return (
    weight > 0 && (
      <abbr className="approximate" title={hint}>
        ≈
      </abbr>
    )
  );
}

interface AmountProps {
  weight: Weight;
  of: Whole;
  inlined?: Weight;
  /** Prints the margin of error. Otherwise only the tooltip has it. */
  showsMargin?: boolean;
}

/** A figure with its share of the whole, over a bar of that share. */
export function Amount({ weight, of, inlined = 0, showsMargin }: AmountProps): ReactNode {
  const share = weight / (of.total || 1);
  const interval = of.effective_samples && weight > 0 ? intervalOf(share, of.effective_samples) : null;
  return (
    <span
      className="amount number"
      style={{ backgroundSize: `${100 * share}% 100%` }}
      title={interval ? describeInterval(interval) : undefined}
    >
      <Approximate weight={inlined} unit={of.unit} />
      <span className={weight === 0 ? "muted" : undefined}>{formatFigure(weight, of.unit)}</span>{" "}
      <span className="amount-share">{weight > 0 && formatShare(weight, of.total)}</span>
      {showsMargin && <span className="amount-margin"> {interval && formatMargin(share, interval)}</span>}
    </span>
  );
}

export function amountColumn<Row>(
  label: string,
  of: Whole,
  weightOf: (row: Row) => Weight,
  inlinedOf?: (row: Row) => Weight,
): Column<Row> {
  const showsMargin = Boolean(of.effective_samples);
  return {
    label: isCount(of.unit) ? `${label} ${of.unit}` : label,
    width: showsMargin ? 163 : 130,
    cell: (row) => (
      <Amount weight={weightOf(row)} of={of} inlined={inlinedOf?.(row)} showsMargin={showsMargin} />
    ),
  };
}
