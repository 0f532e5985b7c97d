import type { ReactNode } from "react";
import { Legend } from "../components/Name";
import type { Chart } from "./paintChart";
import { TimeChart } from "./TimeChart";

interface TitledChartProps extends Chart {
  name: string;
  /** Says why there is nothing to draw. */
  whenEmpty: string;
}

export function TitledChart({ whenEmpty, ...chart }: TitledChartProps): ReactNode {
  const series = chart.series.filter(({ points }) => points.length > 0);
  return (
    <figure className="titled-chart">
      <figcaption className="row small">
        <strong>{chart.name}</strong>
        <span className="grow muted">{series.length === 0 && whenEmpty}</span>
        <Legend items={series} />
      </figcaption>
      <TimeChart {...chart} series={series} />
    </figure>
  );
}
