//! The SQL for records and blobs.

use std::collections::BTreeMap;
use std::sync::Mutex;

use bytes::Bytes;
use clickhouse::Row;
use hashbrown::HashMap;
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use serde::{Deserialize, Serialize};

use super::nodes::{Nodes, numbers, set};
use crate::backend::{BlobKey, Key, Keys, Reader, Record, SLOT, Scan, Sum, Summing, Table, Write, range};
use crate::error::Result;
use crate::lock;

/// A key's columns.
type Columns = (u8, i64, i64, i64);

fn columns(key: Key) -> Columns {
    (key.table.0, key.owner, key.time.0, key.id)
}

fn key((table, owner, time, id): Columns) -> Key {
    Table(table).key(owner, Timestamp(time), id)
}

#[derive(Row, Serialize)]
struct RecordRow {
    shard: i64,
    day: u16,
    tbl: u8,
    owner: i64,
    time: i64,
    id: i64,
    start: i64,
    end: i64,
    kept: i64,
    amount: i64,
    value: (i64, bool, Bytes),
}

#[derive(Row, Serialize)]
struct BlobRow {
    shard: i64,
    day: u16,
    tbl: u8,
    owner: i64,
    time: i64,
    id: i64,
    part: u8,
    sequence: u32,
    data: Bytes,
}

/// Nothing is ever updated. One insert into one partition is atomic, so that of the records is the commit.
pub fn write(nodes: &Nodes, Write { shard, records, blobs, .. }: Write) -> Result<()> {
    let day = |kept: Timestamp| (kept.0 / Nanos::DAY.0 as i64).clamp(0, u16::MAX.into()) as u16;
    let blobs = blobs.into_iter().map(|blob| {
        let ((tbl, owner, time, id), day) = (columns(blob.key.record), day(blob.kept));
        let (shard, part, sequence) = (shard.unwrap_or(owner), blob.key.part, blob.key.sequences.start);
        BlobRow { shard, day, tbl, owner, time, id, part, sequence, data: blob.data }
    });
    nodes.insert("blobs_all", &Vec::from_iter(blobs))?;
    let records = records.into_iter().map(|Record { key, range, kept, amount, version, data }| {
        let ((tbl, owner, time, id), (start, end)) = (columns(key), (range.start.0, range.end.0));
        let (shard, value) =
            (shard.unwrap_or(owner), (version, data.is_none(), data.unwrap_or_default().into()));
        RecordRow { shard, day: day(kept), tbl, owner, time, id, start, end, kept: kept.0, amount, value }
    });
    nodes.insert("records_all", &Vec::from_iter(records))
}

pub struct Queries<'a> {
    pub nodes: &'a Nodes,
    /// What is older is not read, though its day may still be there.
    pub horizon: Timestamp,
    pub prefetched: Mutex<HashMap<(Key, u8), BTreeMap<u32, Bytes>>>,
}

impl Queries<'_> {
    fn within(&self, times: TimeRange) -> String {
        format!("time >= {} AND time < {} AND kept >= {}", times.start.0, times.end.0, self.horizon.0)
    }
}

impl Reader for Queries<'_> {
    fn scan(&self, Scan { keys, times, touching }: &Scan) -> Result<Vec<Record>> {
        #[derive(Row, Deserialize)]
        struct Found {
            key: Columns,
            numbers: [i64; 5],
            data: Bytes,
        }
        let pair = |table: Table, owner: i64| [table.0.into(), owner];
        let (mut times, owned) = (*times, format!("(tbl, owner) IN {}", set(&["UInt8", "Int64"])));
        let (condition, sets): (String, Vec<Bytes>) = match keys {
            Keys::Table(table) => (format!("tbl = {}", table.0), Vec::new()),
            Keys::Owners(owners) => {
                (owned, vec![numbers(owners.iter().flat_map(|&(table, owner)| pair(table, owner)))])
            }
            Keys::Slots(slots) => {
                let all = slots.iter().map(|&(.., start)| TimeRange { start, end: start.plus(SLOT) });
                times = all.reduce(TimeRange::hull).unwrap_or_default().held_to(times);
                let slot = format!(
                    "(tbl, owner, time - time % {}) IN {}",
                    SLOT.0,
                    set(&["UInt8", "Int64", "Int64"])
                );
                let owners = slots.iter().flat_map(|&(table, owner, _)| pair(table, owner));
                let slots = slots.iter().flat_map(|&(table, owner, start)| [table.0.into(), owner, start.0]);
                (format!("{owned} AND {slot}"), vec![numbers(owners), numbers(slots)])
            }
        };
        if sets.iter().any(Bytes::is_empty) {
            return Ok(Vec::new());
        }
        let sql = format!(
            "SELECT tbl, owner, time, id, min(start), max(end), max(kept), max(amount), max(value).1, max(value).3
             FROM records_all WHERE {condition} AND {} AND end >= {} AND start <= {}
             GROUP BY tbl, owner, time, id HAVING max(value).2 = 0",
            self.within(times),
            touching.start.0,
            touching.end.0
        );
        let found =
            self.nodes.rows(|node| sets.iter().fold(node.query(&sql), |query, set| query.bind(set)))?;
        let record = |found: Found| {
            let ([start, end, kept, amount, version], data) = (found.numbers, Some(found.data.into()));
            Record {
                key: key(found.key),
                range: range(start, end),
                kept: Timestamp(kept),
                amount,
                version,
                data,
            }
        };
        Ok(found.into_iter().map(record).collect())
    }

    fn sum(&self, &Summing { table, owners, times, step }: &Summing) -> Result<Vec<Sum>> {
        if owners.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!(
            "SELECT owner, toUInt64(intDiv(time - toInt128({}), {})) AS step, sum(amount), count(), min(start), max(end)
             FROM records_all FINAL WHERE tbl = {} AND owner IN {} AND {} GROUP BY owner, step",
            times.start.0,
            step.0,
            table.0,
            set(&["Int64"]),
            self.within(times)
        );
        let found = self.nodes.rows(|node| node.query(&sql).bind(numbers(owners.iter().copied())))?;
        let sum = |(owner, steps, amount, count, start, end): (i64, u64, i64, u64, i64, i64)| Sum {
            owner,
            start: times.start.plus(step.times(steps)),
            amount,
            count,
            range: range(start, end),
        };
        Ok(found.into_iter().map(sum).collect())
    }

    fn prefetch(&self, keys: &[BlobKey]) -> Result<()> {
        let mut prefetched = lock(&self.prefetched);
        prefetched.clear();
        let sql = format!(
            "SELECT tbl, owner, time, id, part, sequence, data FROM blobs_all WHERE (tbl, owner, part, time, id) IN {}",
            set(&["UInt8", "Int64", "UInt8", "Int64", "Int64"])
        );
        let keys = numbers(keys.iter().flat_map(|BlobKey { record, part, .. }| {
            [record.table.0.into(), record.owner, (*part).into(), record.time.0, record.id]
        }));
        if !keys.is_empty() {
            for (record, part, sequence, data) in
                self.nodes.rows::<(Columns, u8, u32, Bytes)>(|node| node.query(&sql).bind(&keys))?
            {
                prefetched.entry((key(record), part)).or_default().insert(sequence, data);
            }
        }
        Ok(())
    }

    fn blobs(&self, BlobKey { record, part, sequences }: &BlobKey) -> Result<Vec<(u32, Bytes)>> {
        let prefetched = lock(&self.prefetched);
        let all = prefetched.get(&(*record, *part)).into_iter().flat_map(|all| all.range(sequences.clone()));
        Ok(all.map(|(sequence, data)| (*sequence, data.clone())).collect())
    }
}
