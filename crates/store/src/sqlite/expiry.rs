//! Removes the oldest batches, for the retention and for the disk budget.

use jetlag_profile::{Nanos, Timestamp};
use rusqlite::Connection;

use super::SqliteStore;
use super::nodes::{self, NodeId};
use crate::error::{Result, StoreError};
use crate::request::{TargetId, Usage};
use crate::retention;

/// In one transaction, so that neither the log nor the wait of other writers grows long.
const MOST_BATCHES: i64 = 500;
const MOST_MOVED_PAGES: i64 = 1_000;

pub fn used_bytes(connection: &Connection) -> Result<u64> {
    let query = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    Ok(connection.prepare_cached(query)?.query_one([], |row| row.get::<_, i64>(0))? as u64)
}

pub fn usage(store: &SqliteStore, connection: &Connection, now: Timestamp) -> Result<Usage> {
    let used_bytes = used_bytes(connection)?;
    let budget_bytes = store.budget_bytes(used_bytes);
    let evicted = connection.prepare_cached("SELECT until FROM eviction")?.query_one([], |row| row.get(0))?;
    // Once the budget has been raised, there is room for the past again.
    let evicted = Timestamp(if used_bytes > budget_bytes / 2 { evicted } else { 0 });
    Ok(Usage {
        used_bytes,
        budget_bytes: Some(budget_bytes),
        kept_from: now.minus(store.retention).max(evicted),
    })
}

/// True when there is more to remove.
pub fn expire(store: &SqliteStore, now: Timestamp) -> Result<bool> {
    let connection = &mut store.writer()?.connection;
    keep_to_budget(store, connection)?;
    let due = now.minus(store.retention).floor(retention::step(store.retention));
    let cut = as_room_allows(connection, MOST_BATCHES, |connection, batches| {
        let cut = time_after(connection, batches)?.map_or(due, |cut| cut.min(due));
        remove_before(connection, cut).map(|()| cut)
    })?;
    shrink(connection)?;
    connection
        .execute("DELETE FROM collectors WHERE seen < ?", [now.minus(store.retention.min(Nanos::DAY)).0])?;
    Ok(cut < due)
}

pub fn keep_to_budget(store: &SqliteStore, connection: &mut Connection) -> Result<()> {
    let at_first = used_bytes(connection)?;
    let budget_bytes = store.budget_bytes(at_first);
    if at_first <= budget_bytes {
        return Ok(());
    }
    // Room for a while, since each round has the oldest rollups made anew.
    let goal = budget_bytes - (budget_bytes / 20).min(256 << 20);
    let mut batches = 1;
    while used_bytes(connection)? > goal && time_after(connection, 1)?.is_some() {
        as_room_allows(connection, batches, |connection, batches| {
            let Some(cut) = time_after(connection, batches)?.or(time_after(connection, 1)?) else {
                return Ok(());
            };
            connection.execute("UPDATE eviction SET until = max(until, ?)", [cut.0])?;
            remove_before(connection, cut)
        })?;
        batches = (batches + 1).min(MOST_BATCHES);
    }
    shrink(connection)
}

/// On a full disk a transaction must fit into the room that the log has. So it tries again with the log begun anew, and
/// then with less and less than `most`.
fn as_room_allows<T>(
    connection: &mut Connection,
    most: i64,
    mut transaction: impl FnMut(&mut Connection, i64) -> Result<T>,
) -> Result<T> {
    let mut amounts = std::iter::successors(Some(most), |amount| (*amount > 1).then_some(amount / 2));
    let mut outcome = transaction(connection, most);
    while let Err(StoreError::DiskFull) = outcome
        && let Some(amount) = amounts.next()
    {
        // It fails while the database would have to grow, which the removal may yet put right.
        _ = connection.query_one("PRAGMA wal_checkpoint(RESTART)", [], |_| Ok(()));
        outcome = transaction(connection, amount);
    }
    outcome
}

/// Gives the free pages back to the disk.
fn shrink(connection: &mut Connection) -> Result<()> {
    let has_free_pages = |connection: &Connection| {
        connection.query_one("PRAGMA freelist_count", [], |row| row.get::<_, bool>(0))
    };
    if !has_free_pages(connection)? {
        return Ok(());
    }
    while as_room_allows(connection, MOST_MOVED_PAGES, |connection, pages| {
        let transaction = connection.transaction()?;
        // It moves a page for each row.
        let mut vacuum = transaction.prepare(&format!("PRAGMA incremental_vacuum({pages})"))?;
        let moved = vacuum.query_map([], |_| Ok(()))?.try_fold(0, |moved, page| page.map(|()| moved + 1))?;
        drop(vacuum);
        transaction.commit()?;
        Ok(moved == pages)
    })? {}
    // The file is cut only as the log goes into it.
    Ok(connection.query_one("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?)
}

/// Just after the oldest `count` batches, if there are so many.
fn time_after(connection: &Connection, count: i64) -> Result<Option<Timestamp>> {
    let mut select =
        connection.prepare_cached("SELECT time + 1 FROM batches ORDER BY time LIMIT 1 OFFSET ?")?;
    Ok(select.query_map([count - 1], |row| row.get(0))?.next().transpose()?.map(Timestamp))
}

/// A rollup goes with its first batch, and its other children are roots again.
fn remove_before(connection: &mut Connection, cut: Timestamp) -> Result<()> {
    let transaction = connection.transaction()?;
    let mut select = transaction.prepare_cached("SELECT target, part, id FROM nodes WHERE time < ?")?;
    let old = select
        .query_map([cut.0], |row| row.try_into())?
        .collect::<rusqlite::Result<Vec<(i64, u8, i64)>>>()?;
    drop(select);
    for (target, part, id) in old {
        nodes::dissolve(&transaction, TargetId(target), part, NodeId(id), NodeId::NONE)?;
    }
    for statement in [
        "DELETE FROM deltas WHERE dictionary IN (SELECT id FROM dictionaries WHERE time < ?)",
        "DELETE FROM dictionaries WHERE time < ?",
        "DELETE FROM batches WHERE time < ?",
        "DELETE FROM claims WHERE time < ?",
        "DELETE FROM statuses WHERE seen < ?",
        "DELETE FROM targets WHERE known_to < ?",
        "UPDATE targets SET recorded_from = NULL, recorded_to = NULL WHERE recorded_to < ?",
        "DELETE FROM outcomes WHERE minute < ?1 AND last < ?1",
        "DELETE FROM gaps WHERE end < ?",
    ] {
        transaction.prepare_cached(statement)?.execute([cut.0])?;
    }
    Ok(transaction.commit()?)
}
