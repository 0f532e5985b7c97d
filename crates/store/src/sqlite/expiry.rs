//! Removes the oldest batches, for the retention and for the disk budget.

use jetlag_profile::{Nanos, Timestamp};
use rusqlite::Connection;

use super::SqliteStore;
use super::nodes::{self, NodeId};
use crate::error::Result;
use crate::request::{TargetId, Usage};

/// In one transaction, so that neither the log nor the wait of other writers grows long.
const MOST_BATCHES: i64 = 500;

fn used_bytes(connection: &Connection) -> Result<u64> {
    let query = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    Ok(connection.prepare_cached(query)?.query_one([], |row| row.get::<_, i64>(0))? as u64)
}

pub fn usage(store: &SqliteStore, connection: &Connection, now: Timestamp) -> Result<Usage> {
    let used_bytes = used_bytes(connection)?;
    let evicted = connection.prepare_cached("SELECT until FROM eviction")?.query_one([], |row| row.get(0))?;
    // Once the budget has been raised, there is room for the past again.
    let evicted = Timestamp(if used_bytes > store.budget_bytes / 2 { evicted } else { 0 });
    Ok(Usage {
        used_bytes,
        budget_bytes: Some(store.budget_bytes),
        kept_from: now.minus(store.retention).max(evicted),
    })
}

/// True when there is more to remove.
pub fn expire(store: &SqliteStore, now: Timestamp) -> Result<bool> {
    let connection = &mut store.writer().connection;
    keep_to_budget(store, connection)?;
    // Each step has the oldest rollups made anew, so steps are few. Views are held to the retention exactly.
    let step = Nanos((store.retention.0 / 20).clamp(1, Nanos::HOUR.0));
    let due = now.minus(store.retention).floor(step);
    let cut = time_after(connection, MOST_BATCHES)?.map_or(due, |cut| cut.min(due));
    remove_before(connection, cut)?;
    connection
        .execute("DELETE FROM collectors WHERE seen < ?", [now.minus(store.retention.min(Nanos::DAY)).0])?;
    Ok(cut < due)
}

pub fn keep_to_budget(store: &SqliteStore, connection: &mut Connection) -> Result<()> {
    if used_bytes(connection)? <= store.budget_bytes {
        return Ok(());
    }
    // Room for a while, since each round has the oldest rollups made anew.
    let goal = store.budget_bytes - (store.budget_bytes / 20).min(256 << 20);
    let mut batches = 1;
    while used_bytes(connection)? > goal
        && let Some(cut) = time_after(connection, batches)?.or(time_after(connection, 1)?)
    {
        connection.execute("UPDATE eviction SET until = max(until, ?)", [cut.0])?;
        remove_before(connection, cut)?;
        batches = (batches + 1).min(MOST_BATCHES);
    }
    Ok(())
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
        "DELETE FROM statuses WHERE seen < ?",
        "DELETE FROM targets WHERE known_to < ?",
        "UPDATE targets SET recorded_from = NULL, recorded_to = NULL WHERE recorded_to < ?",
        "DELETE FROM outcomes WHERE minute < ?1 AND last < ?1",
        "DELETE FROM gaps WHERE end < ?",
    ] {
        transaction.prepare_cached(statement)?.execute([cut.0])?;
    }
    // It gives a page back to the disk for each row.
    transaction
        .prepare_cached("PRAGMA incremental_vacuum")?
        .query_map([], |_| Ok(()))?
        .try_for_each(|page| page)?;
    Ok(transaction.commit()?)
}
