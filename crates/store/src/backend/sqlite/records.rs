//! The SQL for records and blobs.

use std::sync::Mutex;

use bytes::Bytes;
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use rusqlite::{Connection, Row, params};

use crate::backend::{BlobKey, Key, Keys, Reader, Record, SLOT, Scan, Sum, Summing, Table, Write, range};
use crate::error::{Result, StoreError};
use crate::lock;

const COLUMNS: &str = "tbl, owner, time, id, start, end, kept, amount, version, data";
const HAS_KEY: &str = "tbl = ?1 AND owner = ?2 AND time = ?3 AND id = ?4";

fn numbers(key: Key) -> [i64; 4] {
    [key.table.0.into(), key.owner, key.time.0, key.id]
}

fn record(row: &Row) -> rusqlite::Result<Record> {
    let (table, owner, time, id, start, end, kept, amount, version, data) = row.try_into()?;
    let key = Table(table).key(owner, Timestamp(time), id);
    Ok(Record { key, range: range(start, end), kept: Timestamp(kept), amount, version, data })
}

pub fn write(connection: &Connection, write: &Write) -> Result<()> {
    let mut exists = connection.prepare_cached(&format!("SELECT 1 FROM records WHERE {HAS_KEY}"))?;
    if write.requires.map(|key| exists.exists(numbers(key))).transpose()? == Some(false) {
        return Err(StoreError::Removed);
    }
    let mut replace = connection.prepare_cached(&format!(
        "DELETE FROM record_blobs WHERE {HAS_KEY} AND part = ?5 AND sequence >= ?6 AND sequence < ?7"
    ))?;
    let mut insert = connection.prepare_cached("INSERT INTO record_blobs VALUES (?, ?, ?, ?, ?, ?, ?)")?;
    for blob in &write.blobs {
        let ([table, owner, time, id], BlobKey { part, sequences, .. }) =
            (numbers(blob.key.record), &blob.key);
        replace.execute(params![table, owner, time, id, part, sequences.start, sequences.end])?;
        insert.execute(params![table, owner, time, id, part, sequences.start, &*blob.data])?;
    }
    let mut delete =
        connection.prepare_cached(&format!("DELETE FROM records WHERE {HAS_KEY} AND version <= ?5"))?;
    let mut upsert = connection.prepare_cached(
        "INSERT INTO records VALUES (?, ?, ?, ?, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO UPDATE SET
           start = min(start, ?5), end = max(end, ?6), kept = max(kept, ?7),
           data = iif(?9 >= version, ?10, data), version = max(version, ?9)",
    )?;
    for Record { key, range, kept, amount, version, data } in &write.records {
        let ([table, owner, time, id], start, end) = (numbers(*key), range.start.0, range.end.0);
        match data {
            Some(data) => {
                upsert.execute(params![table, owner, time, id, start, end, kept.0, amount, version, data])?
            }
            None => delete.execute([table, owner, time, id, *version])?,
        };
    }
    Ok(())
}

/// It sees the store as of one commit.
pub struct Snapshot<'a> {
    /// None once it has gone back to the idle ones.
    connection: Mutex<Option<Connection>>,
    idle: &'a Mutex<Vec<Connection>>,
}

impl<'a> Snapshot<'a> {
    pub fn begin(connection: Connection, idle: &'a Mutex<Vec<Connection>>) -> Result<Self> {
        connection.execute_batch("BEGIN")?;
        Ok(Self { connection: Mutex::new(Some(connection)), idle })
    }

    pub fn with<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        read(lock(&self.connection).as_ref().expect("it is taken only as it is dropped"))
    }

    /// All records, those that are kept longest first. Gives the number of them too.
    pub fn newest_first(&self, mut visit: impl FnMut(Record, u64) -> Result<()>) -> Result<()> {
        self.with(|connection| {
            let total: i64 = connection.query_one("SELECT count(*) FROM records", [], |row| row.get(0))?;
            let mut select =
                connection.prepare(&format!("SELECT {COLUMNS} FROM records ORDER BY kept DESC, tbl DESC"))?;
            select.query_map([], record)?.try_for_each(|record| visit(record?, total as u64))
        })
    }

    /// Each with its part and its sequence.
    pub fn blobs_of(&self, key: Key) -> Result<Vec<(u8, u32, Vec<u8>)>> {
        self.with(|connection| {
            let mut select = connection
                .prepare_cached(&format!("SELECT part, sequence, data FROM record_blobs WHERE {HAS_KEY}"))?;
            Ok(select.query_map(numbers(key), |row| row.try_into())?.collect::<rusqlite::Result<_>>()?)
        })
    }
}

impl Drop for Snapshot<'_> {
    fn drop(&mut self) {
        let connection = lock(&self.connection).take();
        lock(self.idle).extend(connection.filter(|connection| connection.execute_batch("COMMIT").is_ok()));
    }
}

impl Reader for Snapshot<'_> {
    fn scan(&self, Scan { keys, times, touching }: &Scan) -> Result<Vec<Record>> {
        let slot = |start: Timestamp| TimeRange { start, end: start.plus(SLOT) }.held_to(*times);
        let (windows, comparison): (Vec<(Table, i64, TimeRange)>, _) = match keys {
            Keys::Table(table) => (vec![(*table, i64::MIN, *times)], ">="),
            Keys::Owners(owners) => {
                (owners.iter().map(|&(table, owner)| (table, owner, *times)).collect(), "=")
            }
            Keys::Slots(slots) => {
                (slots.iter().map(|&(table, owner, start)| (table, owner, slot(start))).collect(), "=")
            }
        };
        self.with(|connection| {
            let mut select = connection.prepare_cached(&format!(
                "SELECT {COLUMNS} FROM records
                 WHERE tbl = ? AND owner {comparison} ? AND time >= ? AND time < ? AND end >= ? AND start <= ?"
            ))?;
            let mut found = Vec::new();
            for (table, owner, times) in windows {
                let arguments = [table.0.into(), owner, times.start.0, times.end.0, touching.start.0, touching.end.0];
                select.query_map(arguments, record)?.try_for_each(|record| record.map(|record| found.push(record)))?;
            }
            Ok(found)
        })
    }

    fn sum(&self, &Summing { table, owners, times, step }: &Summing) -> Result<Vec<Sum>> {
        let source =
            match table == Table::SEGMENTS[0] && step == SLOT && times.start == times.start.floor(SLOT) {
                true => "count FROM slots WHERE".to_owned(),
                false => format!("1 FROM records WHERE tbl = {} AND", table.0),
            };
        let sql = format!(
            "SELECT time, amount, start, end, {source} owner = ? AND time >= ? AND time < ? ORDER BY time"
        );
        self.with(|connection| {
            let (mut select, mut sums) = (connection.prepare_cached(&sql)?, Vec::<Sum>::new());
            for &owner in owners {
                for row in select.query_map([owner, times.start.0, times.end.0], |row| row.try_into())? {
                    let (time, amount, start, end, count): (i64, i64, i64, i64, u32) = row?;
                    let (range, count) = (range(start, end), u64::from(count));
                    let start =
                        times.start.plus(Nanos(Timestamp(time).since(times.start).0 / step.0 * step.0));
                    match sums.last_mut().filter(|sum| (sum.owner, sum.start) == (owner, start)) {
                        Some(sum) => {
                            (sum.amount, sum.count) = (sum.amount + amount, sum.count + count);
                            sum.range = sum.range.hull(range);
                        }
                        None => sums.push(Sum { owner, start, amount, count, range }),
                    }
                }
            }
            Ok(sums)
        })
    }

    fn prefetch(&self, _: &[BlobKey]) -> Result<()> {
        Ok(())
    }

    fn blobs(&self, BlobKey { record, part, sequences }: &BlobKey) -> Result<Vec<(u32, Bytes)>> {
        self.with(|connection| {
            let mut select = connection.prepare_cached(&format!(
                "SELECT sequence, data FROM record_blobs
                 WHERE {HAS_KEY} AND part = ?5 AND sequence >= ?6 AND sequence < ?7 ORDER BY sequence"
            ))?;
            let [table, owner, time, id] = numbers(*record);
            let arguments = params![table, owner, time, id, part, sequences.start, sequences.end];
            let blobs =
                select.query_map(arguments, |row| Ok((row.get(0)?, row.get::<_, Vec<u8>>(1)?.into())))?;
            Ok(blobs.collect::<rusqlite::Result<_>>()?)
        })
    }
}
