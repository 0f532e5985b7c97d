//! Copies an embedded store into ClickHouse. It keeps no note of how far it has come: what is there already is skipped.

use std::path::Path;

use hashbrown::HashSet;
use jetlag_profile::{Nanos, Timestamp};

use crate::backend::clickhouse::{Address, ClickHouse};
use crate::backend::sqlite::{DATABASE, Sqlite};
use crate::backend::{Backend, Blob, BlobKey, Keys, Record, SLOT, Scan, Table, Write};
use crate::error::{Result, StoreError};
use crate::format::segment::Segment;
use crate::migration::{self, Progress};
use crate::request::TargetId;
use crate::{Store, rollups};

/// In one write.
const MOST_RECORDS: usize = 5_000;
const MOST_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Copied {
    pub batches: u64,
    /// Those that were there already.
    pub skipped: u64,
    /// Set if ClickHouse's retention was shorter than the source's, and has become this.
    pub new_retention: Option<Nanos>,
}

/// Of the batches with these lanes and last instants, the `batch` of those that are stored.
pub(crate) fn stored_batches(
    backend: &dyn Backend,
    batches: impl Iterator<Item = (i64, Timestamp)>,
) -> Result<HashSet<i64>> {
    let slots = batches.map(|(lane, time)| (Table::SEGMENTS[0], lane, time.floor(SLOT)));
    let found = backend
        .reader()?
        .scan(&Scan::of(Keys::Slots(HashSet::<_>::from_iter(slots).into_iter().collect())))?;
    found.iter().map(|record| Ok(Segment::read(record)?.contents.batch)).collect()
}

impl Store {
    /// The latest data goes first. Servers may be at work meanwhile, and they make the rollups.
    pub fn copy(folder: &Path, address: Address, progress: Progress) -> Result<Copied> {
        if !folder.join(DATABASE).exists() {
            return Err(StoreError::Missing(folder.to_owned()));
        }
        let source = migration::open_sqlite(Sqlite::open(folder, None, None)?, progress)?;
        let target = migration::open_clickhouse(ClickHouse::connect(address, None)?, progress)?;
        target.check()?;
        let mut copied = Copied::default();
        if target.retention() < source.retention() {
            target.set_retention(source.retention())?;
            copied.new_retention = Some(target.retention());
        }
        let (mut records, mut bytes, mut done) = (Vec::new(), 0, 0);
        source.snapshot()?.newest_first(|record, total| {
            done += 1;
            let table = record.key.table;
            if table == Table::SEGMENTS[0] {
                bytes += Segment::read(&record)?.contents.pieces.iter().map(|piece| piece.bytes).sum::<u64>();
            }
            // A dictionary comes before its batches, and must be whole before any of them appears.
            let is_full = bytes > MOST_BYTES || records.len() >= MOST_RECORDS || table == Table::DICTIONARIES;
            records.extend(
                (table != Table::PENDING_ROLLUPS && !Table::SEGMENTS[1..].contains(&table)).then_some(record),
            );
            if is_full || done == total {
                copy_records(&source, &target, std::mem::take(&mut records), &mut copied)?;
                bytes = 0;
                progress("Copying", done, total);
            }
            Ok(())
        })?;
        Ok(copied)
    }
}

fn copy_records(
    source: &Sqlite,
    target: &ClickHouse,
    records: Vec<Record>,
    copied: &mut Copied,
) -> Result<()> {
    let batches = records.iter().map(|record| record.key).filter(|key| key.table == Table::SEGMENTS[0]);
    let stored = stored_batches(target, batches.map(|key| (key.owner, key.time)))?;
    let (snapshot, mut write) = (source.snapshot()?, Write::default());
    for record in records {
        let Record { key, kept, .. } = record;
        if key.table == Table::SEGMENTS[0] {
            if stored.contains(&Segment::read(&record)?.contents.batch) {
                copied.skipped += 1;
                continue;
            }
            copied.batches += 1;
            write.records.push(rollups::pending(1, TargetId(key.owner), key.time, Timestamp::now()));
        }
        write.blobs.extend(snapshot.blobs_of(key)?.into_iter().map(|(part, sequence, data)| Blob {
            key: BlobKey { record: key, part, sequences: sequence..sequence + 1 },
            kept,
            data: data.into(),
        }));
        write.records.push(record);
    }
    target.write(write)
}
