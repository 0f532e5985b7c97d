import type { ReactNode } from "react";
import { selectionOf } from "../../api/selection";
import type { Threads } from "../../api/types";
import { useView } from "../../api/useView";
import { Banner, EvidenceNotice, Loaded } from "../../components/Feedback";
import { Link } from "../../components/Link";
import { FIRST_ROWS, MoreRows } from "../../components/MoreRows";
import { Notes } from "../../components/Prose";
import { Table } from "../../components/Table";
import { plural } from "../../format/quantities";
import { adjust, navigate, useViewState } from "../../state/navigation";
import { toggle } from "../../state/viewState";
import { rankingColumns } from "./rankingColumns";
import { type RankingRow, rankingRows, selectingRow } from "./rankingRows";

function Pools({ threads }: { threads: Threads }): ReactNode {
  const { rank, toggled } = useViewState();
  if (threads.evidence) return <EvidenceNotice evidence={threads.evidence} />;
  const stuck = threads.pools.reduce((sum, pool) => sum + pool.stuck_count, 0);
  const listed = threads.pools.reduce((sum, pool) => sum + pool.threads.length, 0);

  function choose(row: RankingRow): void {
    if (row.thread) navigate(selectingRow(row));
    else adjust({ toggled: toggle(toggled, row.pool.name) });
  }

  return (
    <>
      {stuck > 0 && (
        <Banner tone="warning">
          <p className="grow">
            <strong>{plural(stuck, "thread is", "threads are")} stuck</strong> at the same place across thread
            dumps.
          </p>
          <Link className="link" to={{ tab: "dumps" }}>
            Show where
          </Link>
        </Banner>
      )}
      <Notes notes={threads.notes} />
      <div className="panel ranking">
        <Table
          name="Threads"
          columns={rankingColumns(threads, rank)}
          rows={rankingRows(threads.pools, toggled)}
          keyOf={(row) => row.key}
          onChoose={choose}
        >
          <MoreRows shown={listed} count={threads.thread_count} />
        </Table>
        <p className="panel-footer">
          {plural(threads.thread_count, "thread")} in {plural(threads.pool_count, "pool")}.{" "}
          {threads.state_source && `States are from ${threads.state_source}. `}
          Choose a thread to filter every view, or a figure to see its stacks.
        </p>
      </div>
    </>
  );
}

export function Ranking(): ReactNode {
  const state = useViewState();
  const view = useView("threads", {
    ...selectionOf(state),
    sort: state.rank,
    limit: state.rows ?? FIRST_ROWS,
  });
  return (
    <Loaded view={view} className="column">
      {(threads) => <Pools threads={threads} />}
    </Loaded>
  );
}
