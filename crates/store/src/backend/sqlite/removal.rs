//! Deletes the oldest records, for the retention and for the disk budget.

use jetlag_profile::Timestamp;
use rusqlite::Connection;

use crate::error::{Result, StoreError};

/// In one transaction, so that neither the log nor the wait of other writers grows long.
const MOST_RECORDS: i64 = 2_000;
const MOST_MOVED_PAGES: i64 = 1_000;

pub fn used_bytes(connection: &Connection) -> Result<u64> {
    let query = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    Ok(connection.prepare_cached(query)?.query_one([], |row| row.get::<_, i64>(0))? as u64)
}

/// True when there is more to delete.
pub fn delete_some_before(connection: &mut Connection, horizon: Timestamp) -> Result<bool> {
    let cut = as_room_allows(connection, MOST_RECORDS, |connection, records| {
        let cut = time_after(connection, records)?.map_or(horizon, |cut| cut.min(horizon));
        delete_before(connection, cut).map(|()| cut)
    })?;
    shrink(connection)?;
    Ok(cut < horizon)
}

pub fn keep_to_budget(connection: &mut Connection, budget_bytes: u64) -> Result<()> {
    if used_bytes(connection)? <= budget_bytes {
        return Ok(());
    }
    // Room for a while, so that not every batch pays for this.
    let goal = budget_bytes - (budget_bytes / 20).min(256 << 20);
    let mut records = 1;
    while used_bytes(connection)? > goal && time_after(connection, 1)?.is_some() {
        as_room_allows(connection, records, |connection, records| {
            let Some(cut) = time_after(connection, records)?.or(time_after(connection, 1)?) else {
                return Ok(());
            };
            connection.execute("UPDATE settings SET evicted_until = max(evicted_until, ?)", [cut.0])?;
            delete_before(connection, cut)
        })?;
        records = (records + 4).min(MOST_RECORDS);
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

/// Just after the oldest `count` records, if there are so many.
fn time_after(connection: &Connection, count: i64) -> Result<Option<Timestamp>> {
    let mut select = connection.prepare_cached("SELECT kept FROM records ORDER BY kept LIMIT 1 OFFSET ?")?;
    let kept = select.query_map([count - 1], |row| row.get::<_, i64>(0))?.next().transpose()?;
    Ok(kept.map(|kept| Timestamp(kept.saturating_add(1))))
}

fn delete_before(connection: &Connection, cut: Timestamp) -> Result<()> {
    connection.prepare_cached("DELETE FROM records WHERE kept < ?")?.execute([cut.0])?;
    Ok(())
}
