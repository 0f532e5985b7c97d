import type { ReactNode } from "react";
import type { CpuTime, Fidelity, FlawRow, ThreadBalance } from "../../api/types";
import { Amount } from "../../components/Amount";
import { Link } from "../../components/Link";
import { MoreRows } from "../../components/MoreRows";
import { ThreadLabel } from "../../components/Name";
import { Panel, Statistics } from "../../components/Panel";
import { Table } from "../../components/Table";
import { formatMargin } from "../../format/confidence";
import { formatCount, formatDuration, formatShare } from "../../format/quantities";

const FLAW_LABELS: Record<FlawRow["flaw"], string> = {
  failed: "Failed",
  lost: "Lost",
  biased: "Biased",
  cut_off: "Cut off",
};

export function Flaws({ fidelity: { flaws, unit } }: { fidelity: Fidelity }): ReactNode {
  return (
    <div className="panel fidelity-flaws">
      <Table<FlawRow>
        name="Flawed samples"
        columns={[
          {
            label: "Flawed samples",
            cell: ({ flaw, reason }) => (
              <span title={reason}>
                {FLAW_LABELS[flaw]} <span className="muted">{reason}</span>
              </span>
            ),
          },
          { label: "Samples", width: 80, cell: (row) => formatCount(row.samples) },
          {
            label: "Weight",
            width: 130,
            cell: ({ weight, share }) => <Amount weight={weight} of={{ total: weight / share, unit }} />,
          },
        ]}
        rows={flaws}
        keyOf={({ flaw, reason }) => `${flaw} ${reason}`}
      />
    </div>
  );
}

export function MissingTime({ fidelity, time }: { fidelity: Fidelity; time: CpuTime }): ReactNode {
  const share = fidelity.missing_share ?? 0;
  const margin = time.interval ? ` ${formatMargin(share, time.interval)}` : "";
  const label = ({ name, jvm }: ThreadBalance): string =>
    fidelity.jvms.length > 1 ? `${name} (JVM ${jvm + 1})` : name;
  const header = (
    <>
      <h2 className="grow">CPU time without a sample</h2>
      {time.missing_ns > 0 && (
        <Link className="link small" to={{ page: "cpu", missing: true }}>
          Show it in the flame graph
        </Link>
      )}
    </>
  );
  return (
    <Panel name="Missing time" header={header} className="grow">
      <Statistics
        items={[
          { label: "Missing", value: formatShare(share) + margin },
          { label: "CPU time", value: formatDuration(time.cpu_ns) },
          { label: "Sampled", value: formatDuration(time.sampled_ns) },
          // Without an interval, the figures are the agent's own count, and no estimate from readings.
          ...(time.interval ? [{ label: "Samples checked", value: formatShare(time.checked_share) }] : []),
        ]}
      />
      <Table<ThreadBalance & { position: number }>
        name="Missing time by thread"
        columns={[
          {
            label: "Thread",
            cell: (row) => (
              <span className="row">
                <ThreadLabel name={label(row)} />
              </span>
            ),
          },
          { label: "CPU time", width: 80, cell: (row) => formatDuration(row.cpu_ns) },
          { label: "Sampled", width: 80, cell: (row) => formatDuration(row.sampled_ns) },
          {
            label: "Missing",
            hint: "With its share of that thread's CPU time",
            width: 130,
            cell: (row) => <Amount weight={row.missing_ns} of={{ total: row.cpu_ns, unit: "ns" }} />,
          },
        ]}
        rows={time.threads.map((row, position) => ({ ...row, position }))}
        keyOf={(row) => String(row.position)}
      >
        <MoreRows shown={time.threads.length} count={time.thread_count} />
      </Table>
    </Panel>
  );
}
