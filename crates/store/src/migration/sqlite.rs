//! An embedded store of format 1. Its tables stay beside the new ones, and give up their room as they are migrated.

use std::sync::Arc;

use jetlag_batch::{BatchId, Digest, Outcome};
use jetlag_profile::{Profile, Timestamp};
use rusqlite::{Params, Row};

use super::{OldBatch, OldStore, Progress, blobs};
use crate::backend::sqlite::Sqlite;
use crate::backend::{Record, range};
use crate::error::{Result, StoreError};
use crate::format::deltas::{Stream, Tables};
use crate::hash;
use crate::log::{self, Entry, Origin};
use crate::request::TargetId;
use crate::targets::{lane_records, status_record};
use crate::write::Receipt;

const TABLES: [&str; 11] = [
    "targets",
    "statuses",
    "batches",
    "dictionaries",
    "deltas",
    "nodes",
    "blobs",
    "outcomes",
    "gaps",
    "collectors",
    "eviction",
];

/// Rollups and outlines are made anew, and their room is taken first.
const DELETED_AT_ONCE: &str =
    "SELECT id FROM nodes WHERE level > 0 OR part BETWEEN 9 AND 13 ORDER BY id DESC LIMIT 5000";

pub fn open_sqlite(sqlite: Sqlite, progress: Progress) -> Result<Arc<Sqlite>> {
    let sqlite = Arc::new(sqlite);
    let old = Old(&sqlite);
    if old.rows("SELECT 1 FROM sqlite_schema WHERE name = 'nodes'", [], |_| Ok(()))?.is_empty() {
        return Ok(sqlite);
    }
    progress("Migrating the store", 0, 1);
    while let ids @ [_, ..] = old.rows(DELETED_AT_ONCE, [], |row| Ok(row.get(0)?))?.as_slice() {
        old.delete_nodes(ids.iter().copied())?;
    }
    let index = "CREATE INDEX IF NOT EXISTS nodes_by_dictionary ON nodes (dictionary)";
    sqlite.change(|connection| Ok(connection.execute_batch(index)?))?;
    super::migrate(&old, &sqlite, progress)?;
    sqlite.change(|connection| {
        connection.execute("UPDATE settings SET evicted_until = (SELECT until FROM eviction)", [])?;
        TABLES.iter().try_for_each(|table| Ok(connection.execute_batch(&format!("DROP TABLE {table}"))?))
    })?;
    Ok(sqlite)
}

struct Old<'a>(&'a Sqlite);

impl Old<'_> {
    fn rows<T>(
        &self,
        sql: &str,
        arguments: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.0
            .snapshot()?
            .with(|connection| connection.prepare_cached(sql)?.query_and_then(arguments, read)?.collect())
    }

    fn delete_nodes(&self, mut ids: impl Iterator<Item = i64>) -> Result<()> {
        self.0.change(|connection| {
            ids.try_for_each(|id| {
                connection.prepare_cached("DELETE FROM blobs WHERE node = ?")?.execute([id])?;
                connection.prepare_cached("DELETE FROM nodes WHERE id = ?")?.execute([id]).map(drop)
            })?;
            Ok(())
        })
    }
}

/// From the namespace, service, Pod, outcome, reason, batches, start, end and batch.
fn entry(row: &Row) -> Result<Entry> {
    let (namespace, service, pod, outcome, reason, batches, start, end, batch): (
        _,
        _,
        _,
        String,
        _,
        _,
        _,
        _,
        _,
    ) = row.try_into()?;
    let origin = Origin { batch: BatchId(batch), namespace, service, pod, ..Origin::default() };
    let outcome =
        Outcome::named(&outcome).ok_or_else(|| StoreError::Damaged("an outcome is unknown".into()))?;
    Ok(Entry { origin, time: Timestamp(end), outcome, reason, batches, covers: range(start, end) })
}

impl OldStore for Old<'_> {
    type Decoder = ();

    fn log(&self, add: &mut dyn FnMut(Vec<Record>) -> Result<()>) -> Result<()> {
        type Reading = fn(&Row, usize) -> Result<Vec<Record>>;
        let tables: [(&str, Reading); 6] = [
            ("identity, known_from, known_to, recorded_from, recorded_to FROM targets", |row, _| {
                let (identity, start, end, from, to): (String, _, _, Option<i64>, Option<i64>) =
                    row.try_into()?;
                let recorded = from.zip(to).map(|(start, end)| range(start, end));
                lane_records(&serde_json::from_str(&identity)?, range(start, end), recorded)
            }),
            ("namespace, id, digest, time FROM batches", |row, _| {
                let (namespace, id, digest, time) = row.try_into()?;
                let receipt = Receipt::of(
                    &Origin { namespace, batch: BatchId(id), ..Origin::default() },
                    Digest(digest),
                );
                Ok(vec![Record { kept: Timestamp(time), ..receipt.record(Timestamp(0)) }])
            }),
            ("target, status FROM statuses", |row, _| {
                let (target, status): (_, String) = row.try_into()?;
                Ok(vec![status_record(TargetId(target), &serde_json::from_str(&status)?)])
            }),
            ("namespace, service, pod, outcome, reason, batches, last, last, '' FROM outcomes", |row, _| {
                Ok(entry(row)?.outcome_records(0).into())
            }),
            (
                "namespace, service, pod, outcome, reason, batches, start, end, ifnull(batch, '') FROM gaps",
                |row, number| {
                    let gap = entry(row)?;
                    Ok(vec![gap.gap_record(gap.receipt_name().unwrap_or(hash(&number)))])
                },
            ),
            ("name, namespace, seen FROM collectors", |row, _| {
                let (name, namespace, seen): (String, String, _) = row.try_into()?;
                Ok(vec![log::collector_record(&name, &namespace, Timestamp(seen))])
            }),
        ];
        // In pages, since SQLite's log cannot start over while a reader is at work.
        const PAGE: usize = 200_000;
        for (query, read) in tables {
            for first in (0..).step_by(PAGE) {
                let mut numbers = first..;
                let sql = format!("SELECT {query} LIMIT {PAGE} OFFSET ?");
                let page =
                    self.rows(&sql, [first as i64], |row| read(row, numbers.next().unwrap_or_default()))?;
                page.into_iter().try_for_each(&mut *add)?;
                if numbers.start < first + PAGE {
                    break;
                }
            }
        }
        Ok(())
    }

    fn dictionaries(&self) -> Result<Vec<(i64, u64)>> {
        let sql = "SELECT dictionary, count(*) FROM nodes GROUP BY 1 ORDER BY 1 DESC";
        self.rows(sql, [], |row| Ok((row.get(0)?, row.get::<_, u32>(1)?.into())))
    }

    /// A batch's nodes follow each other, in the order of their parts.
    fn batches(&self, dictionary: i64) -> Result<Vec<OldBatch>> {
        let sql = "SELECT target, time, received, part, id, rows FROM nodes WHERE dictionary = ? ORDER BY id";
        let nodes: Vec<(i64, i64, i64, u8, i64, i64)> =
            self.rows(sql, [dictionary], |row| Ok(row.try_into()?))?;
        let batches =
            nodes.chunk_by(|one, next| (one.0, one.1, one.2) == (next.0, next.1, next.2) && one.3 < next.3);
        let batches = batches.map(|nodes| {
            let (target, time, received, _, id, _) = nodes[0];
            let pieces = nodes.iter().map(|&(.., part, id, rows)| (part, id, rows as u64)).collect();
            OldBatch {
                target: TargetId(target),
                key: hash(&(target, time, received, id)),
                time: Timestamp(time),
                pieces,
            }
        });
        Ok(batches.collect())
    }

    fn tables(&self, dictionary: i64) -> Result<(Tables, ())> {
        // Those of the dictionaries before it are needed no more.
        let done = "DELETE FROM deltas WHERE dictionary > ?";
        self.0.change(|connection| Ok(connection.execute(done, [dictionary])?))?;
        let sql = "SELECT stream, data FROM deltas WHERE dictionary = ? ORDER BY stream, is_joined DESC, id";
        let mut tables = Tables::default();
        self.rows(sql, [dictionary], |row| {
            let (stream, blob): (u8, Vec<u8>) = row.try_into()?;
            Stream::with_id(stream).map_or(Ok(0), |stream| tables.add(stream, &blob))
        })?;
        Ok((tables, ()))
    }

    fn read(&self, (): &(), batches: &[&OldBatch]) -> Result<Vec<Profile>> {
        let read = |batch: &&OldBatch| {
            let mut profile = Profile::default();
            for (part, id) in batch.pieces.iter().filter_map(|&(part, id, _)| Some((blobs::part(part)?, id)))
            {
                let found = self.rows("SELECT data FROM blobs WHERE node = ?", [id], |row| {
                    Ok(row.get::<_, Vec<u8>>(0)?)
                })?;
                let blob = found.first().ok_or(StoreError::Incomplete)?;
                match part.track() {
                    Some(track) => blobs::add_rows(&mut profile, track, blobs::decode_rows(blob)?),
                    None => blobs::read_into(&mut profile, part, blob)?,
                }
            }
            Ok(profile)
        };
        batches.iter().map(read).collect()
    }

    fn discard(&self, batches: &[OldBatch]) -> Result<()> {
        self.delete_nodes(batches.iter().flat_map(|batch| &batch.pieces).map(|(_, id, _)| *id))
    }
}
