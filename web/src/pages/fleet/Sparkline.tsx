import type { ReactNode } from "react";

const HEIGHT = 20;

/** A trend's shape, scaled to its own peak. The figure beside it gives the size. */
export function Sparkline({ weights, label }: { weights: number[]; label: string }): ReactNode {
  const peak = Math.max(1, ...weights);
  const bars = weights.map((weight, index) =>
    weight > 0
      ? `M${index} ${HEIGHT}v${-Math.max(1, (HEIGHT * weight) / peak).toFixed(1)}h.8V${HEIGHT}z`
      : "",
  );
  return (
    <svg
      className="sparkline"
      role="img"
      aria-label={label}
      viewBox={`0 0 ${weights.length} ${HEIGHT}`}
      preserveAspectRatio="none"
    >
      <path d={bars.join("")} />
    </svg>
  );
}
