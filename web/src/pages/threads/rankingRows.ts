import type { MethodName, Pool, ThreadFigures, ThreadRow } from "../../api/types";
import { ALL_THREADS, type Change } from "../../state/viewState";

const MOST_THREADS_SHOWN_AT_FIRST = 3;

/** A pool's heading when `thread` is null, and otherwise one thread. */
export interface RankingRow {
  key: string;
  pool: Pool;
  thread: ThreadRow | null;
  figures: ThreadFigures;
  open: boolean;
}

/** A pool of one is shown as its thread. Small pools and those with a stuck thread start open. */
export function rankingRows(pools: Pool[], toggled: string[]): RankingRow[] {
  return pools.flatMap((pool, poolIndex) => {
    const startsOpen = pool.thread_count <= MOST_THREADS_SHOWN_AT_FIRST || pool.stuck_count > 0;
    const open = startsOpen !== toggled.includes(pool.name);
    const threads = pool.threads.map((thread, index) => ({
      key: `${poolIndex}.${index}`,
      pool,
      thread,
      figures: thread,
      open,
    }));
    if (pool.thread_count === 1) return threads;
    return [{ key: `${poolIndex}`, pool, thread: null, figures: pool, open }, ...(open ? threads : [])];
  });
}

export function selectingRow({ pool, thread }: RankingRow): Change {
  return { ...ALL_THREADS, ...(thread ? { thread_name: [thread.name] } : { pool: [pool.name] }) };
}

/** A method that is the busiest in every thread of a pool is the pool's busiest too. */
export function sharedBusiestMethod(pool: Pool): MethodName | null {
  const [first, ...others] = pool.threads.flatMap((thread) => thread.busiest_method ?? []);
  const shared =
    pool.threads.length === pool.thread_count && others.every(({ name }) => name === first?.name);
  return (shared && first) || null;
}
