import type { ReactNode } from "react";
import type { Allocation } from "../../api/types";
import type { View } from "../../api/useView";
import { Statistics } from "../../components/Panel";
import { Prose } from "../../components/Prose";
import { splitName } from "../../format/names";
import { formatCount, formatShare, formatWeight, plural } from "../../format/quantities";
import { formatSpan, spanOf } from "../../format/time";
import { adjust, useViewState } from "../../state/navigation";

function Insights({ allocation }: { allocation: Allocation }): ReactNode {
  const state = useViewState();
  const explained = allocation.insights.find(({ kind }) => kind === state.insight) ?? allocation.insights[0];
  if (!explained) return null;
  return (
    <div className="insights">
      <ul className="row" aria-label="Insights">
        {allocation.insights.map(({ kind, title, bytes, method }) => (
          <li key={kind}>
            <button
              type="button"
              className="button small"
              aria-pressed={kind === explained.kind}
              onClick={() => adjust({ insight: kind, chosen: method?.name ?? "", group: "method" })}
            >
              {title} <strong>{formatWeight(bytes, allocation.unit)}</strong>{" "}
              <span className="muted">{formatShare(bytes, allocation.total)}</span>
            </button>
          </li>
        ))}
      </ul>
      <p className="muted small">
        {explained.method && <strong>Mostly in {splitName(explained.method).short}. </strong>}
        <Prose text={explained.advice} />
      </p>
    </div>
  );
}

export function AllocationSummary({ view }: { view: View<Allocation> }): ReactNode {
  const allocation = view.data;
  if (!allocation) return null;
  const { total, unit, paths, path_count, frames, frame_count } = allocation;
  return (
    <section className="panel allocation-summary" aria-label="Allocation summary" aria-busy={view.loading}>
      <div>
        <Statistics
          items={[
            { label: "Sampled", value: formatWeight(total, unit) },
            { label: "Rate", value: `${formatWeight(allocation.bytes_per_second, unit)}/s` },
            { label: "Paths shown", value: `${formatCount(paths.length)} of ${formatCount(path_count)}` },
            { label: "Frames shown", value: `${formatCount(frames.length)} of ${formatCount(frame_count)}` },
          ]}
        />
        <p className="panel-text">
          Effective scope: {plural(allocation.threads, "thread")}, {formatSpan(spanOf(allocation))}
        </p>
      </div>
      <Insights allocation={allocation} />
    </section>
  );
}
