import type { ReactNode } from "react";
import type { Kind, StateTimes, ThreadFigures, Threads, Unit } from "../../api/types";
import { Icon } from "../../components/Icon";
import { Link } from "../../components/Link";
import { Name, ThreadLabel } from "../../components/Name";
import { PodName } from "../../components/PodName";
import type { Column } from "../../components/Table";
import { showingMethod } from "../../explorer/choice";
import { formatCount, formatFigure, type Weight } from "../../format/quantities";
import { navigate } from "../../state/navigation";
import type { ViewState } from "../../state/viewState";
import { kindColour, tint } from "../../theme/theme";
import { type RankingRow, selectingRow, sharedBusiestMethod } from "./rankingRows";

type Rank = ViewState["rank"];

interface Figure {
  rank: Rank;
  label: string;
  /** The page with the stacks behind the figure. */
  kind: Kind;
  unit: Unit;
  of: (figures: ThreadFigures) => Weight;
  /** What its bars are scaled to, where that is not the figure itself. */
  fullBar?: (figures: ThreadFigures) => Weight;
}

/** The busy states share one scale, so that a short wait looks short. */
function longestBusyState({ states }: ThreadFigures): Weight {
  return Math.max(...Object.values({ ...states, idle: 0 }));
}

const STATES: [state: keyof StateTimes, label: string, kind: Kind][] = [
  ["running", "Running", "wall"],
  ["runnable", "CPU wait", "wall"],
  ["lock", "Lock", "lock"],
  ["io", "I/O", "io"],
  ["waiting", "Waiting", "wall"],
  ["sleeping", "Sleeping", "wall"],
  ["idle", "Idle", "wall"],
];

function ThreadName({ row: { pool, thread, open } }: { row: RankingRow }): ReactNode {
  if (!thread) {
    return (
      <span className="name pool">
        <Icon name={open ? "down" : "right"} />
        <ThreadLabel name={pool.name} /> <span className="badge">{formatCount(pool.thread_count)}</span>
        {pool.stuck_count > 0 && <span className="badge danger">{pool.stuck_count} stuck</span>}
      </span>
    );
  }
  const ids = [thread.java_id && `Java id ${thread.java_id}`, thread.os_id && `OS id ${thread.os_id}`];
  return (
    <span className={`name ${pool.thread_count > 1 ? "pooled" : "alone"}`}>
      <ThreadLabel name={thread.name} title={[thread.name, ...ids].filter(Boolean).join("\n")} />
      <PodName target={thread.target} />
      {thread.is_virtual && <span className="badge">virtual</span>}
      {thread.stuck_at && (
        <Link
          className="badge danger"
          to={{ tab: "dumps", chosen: thread.name }}
          title={`Stuck at ${thread.stuck_at}`}
        >
          stuck
        </Link>
      )}
    </span>
  );
}

function BusiestMethod({ row }: { row: RankingRow }): ReactNode {
  const method = row.thread ? row.thread.busiest_method : sharedBusiestMethod(row.pool);
  if (!method) return null;
  return (
    <Link to={{ ...showingMethod("cpu", method), ...selectingRow(row) }}>
      <Name of={method} />
    </Link>
  );
}

function figureColumn(figure: Figure, threads: Threads, rank: Rank): Column<RankingRow> {
  const most = Math.max(...threads.pools.map(figure.fullBar ?? figure.of));
  return {
    label: figure.unit === "samples" ? `${figure.label} samples` : figure.label,
    width: figure.unit === "samples" ? 124 : 92,
    sorted: rank === figure.rank ? "descending" : undefined,
    onSort: () => navigate({ rank: figure.rank }),
    cell: (row) => {
      const weight = figure.of(row.figures);
      if (weight === 0) return <span className="muted">–</span>;
      const style = { ...tint(kindColour(figure.kind)), backgroundSize: `${(100 * weight) / most}% 100%` };
      const to = { page: figure.kind, ...selectingRow(row), ...(figure.rank === "idle" && { idle: true }) };
      return (
        <Link className="amount thread-figure" style={style} to={to} tabIndex={-1}>
          {formatFigure(weight, figure.unit)}
        </Link>
      );
    },
  };
}

export function rankingColumns(threads: Threads, rank: Rank): Column<RankingRow>[] {
  // Only the agent records the wait for a CPU. Without it, the column is hidden, as dashes would read as none.
  const knowsRunnable = rank === "runnable" || threads.pools.some(({ states }) => states.runnable > 0);
  const figures: Figure[] = [
    { rank: "cpu", label: "CPU", kind: "cpu", unit: threads.cpu_unit, of: ({ cpu }) => cpu },
    { rank: "allocated", label: "Allocated", kind: "alloc", unit: "bytes", of: (row) => row.allocated_bytes },
    ...STATES.filter(([state]) => state !== "runnable" || knowsRunnable).map(
      ([state, label, kind]): Figure => ({
        rank: state,
        label,
        kind,
        unit: threads.state_unit,
        of: ({ states }) => states[state],
        fullBar: state === "idle" ? undefined : longestBusyState,
      }),
    ),
  ];
  return [
    {
      label: "Pool or thread",
      sorted: rank === "name" ? "ascending" : undefined,
      onSort: () => navigate({ rank: "name" }),
      cell: (row) => <ThreadName row={row} />,
    },
    ...figures.map((figure) => figureColumn(figure, threads, rank)),
    { label: "Busiest method", cell: (row) => <BusiestMethod row={row} /> },
  ];
}
