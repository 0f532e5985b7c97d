import type { ReactNode } from "react";
import type { Unit } from "../api/types";
import { formatFigure, formatShare, type Weight } from "../format/quantities";
import type { Column } from "./Table";
import "./Amount.css";

export interface Whole {
  total: Weight;
  unit: Unit;
}

/** A figure with its share of the whole, over a bar of that share. */
export function Amount({ weight, of }: { weight: Weight; of: Whole }): ReactNode {
  return (
    <span className="amount number" style={{ backgroundSize: `${(100 * weight) / (of.total || 1)}% 100%` }}>
      <span className={weight === 0 ? "muted" : undefined}>{formatFigure(weight, of.unit)}</span>{" "}
      <span className="amount-share">{weight > 0 && formatShare(weight, of.total)}</span>
    </span>
  );
}

export function amountColumn<Row>(label: string, of: Whole, weightOf: (row: Row) => Weight): Column<Row> {
  return {
    label: of.unit === "samples" ? `${label} samples` : label,
    width: 130,
    cell: (row) => <Amount weight={weightOf(row)} of={of} />,
  };
}
