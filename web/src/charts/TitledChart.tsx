import type { ReactNode } from "react";
import { Legend } from "../components/Name";
import { TimeChart, type TimeChartProps } from "./TimeChart";

interface TitledChartProps extends TimeChartProps {
  /** Says why there is nothing to draw. */
  whenEmpty: string;
}

export function TitledChart({ whenEmpty, ...chart }: TitledChartProps): ReactNode {
  const series = chart.series.filter(({ points }) => points.some(({ value }) => value > 0));
  return (
    <figure className={series.length > 0 ? "titled-chart drawn" : "titled-chart"}>
      <figcaption className="row small">
        <strong>{chart.name}</strong>
        <span className="grow muted">{series.length === 0 && whenEmpty}</span>
        <Legend items={series} />
      </figcaption>
      {series.length > 0 && <TimeChart {...chart} series={series} />}
    </figure>
  );
}
