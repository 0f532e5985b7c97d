//! Migrates a store of format 1, which nothing else reads.
//!
//! Each batch is stored again as a new one would be, and one that is there already is skipped. So a migration that was
//! killed goes on where it was, and several servers may run it at once.

mod blobs;
mod clickhouse;
mod sqlite;

use std::sync::Arc;

use jetlag_profile::import::exceptions;
use jetlag_profile::{Id, Profile, Timestamp};

pub use self::clickhouse::open_clickhouse;
pub use self::sqlite::open_sqlite;
use crate::backend::{Backend, Record, Write};
use crate::copy::stored_batches;
use crate::error::{Result, StoreError};
use crate::format::deltas::Tables;
use crate::request::TargetId;
use crate::write::{self, BatchHeader, OpenDictionary};
use crate::{Store, portions};

/// Is told the name of a step, and how much of it is done out of how much.
pub type Progress<'a> = &'a dyn Fn(&str, u64, u64);

/// In one write.
const MOST_ROWS: u64 = 500_000;
const MOST_RECORDS: usize = 20_000;

/// A batch's records take about as much as this many rows.
const BATCH_ROWS: u64 = 2_000;

/// For a dictionary that is there twice for a moment, and for the log of a transaction.
const SPARE_BYTES: u64 = 32 << 20;

pub fn check_room(place: &str, free_bytes: u64, needed_bytes: u64) -> Result<()> {
    let (needed_mib, free_mib) = ((needed_bytes + SPARE_BYTES).div_ceil(1 << 20), free_bytes >> 20);
    if free_mib < needed_mib {
        return Err(StoreError::NoRoomToMigrate { place: place.to_owned(), needed_mib, free_mib });
    }
    Ok(())
}

struct OldBatch {
    target: TargetId,
    /// It tells this batch from all others.
    key: i64,
    time: Timestamp,
    /// Each piece's part and id, and its rows.
    pieces: Vec<(u8, i64, u64)>,
}

impl OldBatch {
    fn rows(&self) -> u64 {
        BATCH_ROWS + self.pieces.iter().map(|(.., rows)| rows).sum::<u64>()
    }
}

trait OldStore {
    /// What it takes to read a dictionary's batches, besides its tables.
    type Decoder;

    /// All but the batches' data.
    fn log(&self, add: &mut dyn FnMut(Vec<Record>) -> Result<()>) -> Result<()>;

    /// Each with the number of its pieces.
    fn dictionaries(&self) -> Result<Vec<(i64, u64)>>;

    fn batches(&self, dictionary: i64) -> Result<Vec<OldBatch>>;

    fn tables(&self, dictionary: i64) -> Result<(Tables, Self::Decoder)>;

    /// Profiles without tables.
    fn read(&self, decoder: &Self::Decoder, batches: &[&OldBatch]) -> Result<Vec<Profile>>;

    /// Frees the room of what has been migrated, where that can be done bit by bit.
    fn discard(&self, _batches: &[OldBatch]) -> Result<()> {
        Ok(())
    }
}

fn migrate<Old: OldStore>(
    old: &Old,
    backend: &Arc<impl Backend + 'static>,
    progress: Progress,
) -> Result<()> {
    let dictionaries = old.dictionaries()?;
    let (total, mut done) = (dictionaries.iter().map(|(_, pieces)| pieces).sum(), 0);
    progress("Migrating the store", 0, total);
    let mut waiting: Vec<Record> = Vec::new();
    let flush = |records: &mut Vec<Record>| {
        backend.write(Write { records: std::mem::take(records), ..Write::default() })
    };
    old.log(&mut |records| {
        waiting.extend(records);
        if waiting.len() >= MOST_RECORDS { flush(&mut waiting) } else { Ok(()) }
    })?;
    flush(&mut waiting)?;

    let store = Store::on(backend.clone());
    for (dictionary, _) in dictionaries {
        let mut open = None;
        for batches in portions(&old.batches(dictionary)?, MOST_ROWS, OldBatch::rows) {
            let stored =
                stored_batches(&**backend, batches.iter().map(|batch| (batch.target.0, batch.time)))?;
            let missing = Vec::from_iter(batches.iter().filter(|batch| !stored.contains(&batch.key)));
            if !missing.is_empty() {
                let (tables, decoder, ids, new) = match &mut open {
                    Some(open) => open,
                    None => {
                        let ((tables, decoder), mut new) =
                            (old.tables(dictionary)?, OpenDictionary::new(false));
                        let (tables, targets) = blobs::as_profile(tables);
                        let ids = new.absorb(&tables, |jvm| targets[jvm.index()]);
                        open.insert((tables, decoder, ids, new))
                    }
                };
                let mut write = Write::default();
                for (batch, data) in missing.iter().zip(old.read(decoder, &missing)?) {
                    let Profile { symbols, stacks, .. } = std::mem::take(tables);
                    *tables = Profile { symbols, stacks, ..data };
                    exceptions::move_to_creators(tables);
                    // Its time must stay, to be found again. It arrived long ago, so its rollups are due.
                    let (lane, time) = (batch.target, batch.time);
                    write::add_batch(
                        &mut write,
                        BatchHeader { lane, batch: batch.key, time, received: time },
                        tables,
                        ids,
                        new,
                    )?;
                }
                backend.write(write)?;
            }
            old.discard(batches)?;
            done += batches.iter().map(|batch| batch.pieces.len() as u64).sum::<u64>();
            progress("Migrating the store", done, total);
        }
    }
    let mut most = 0;
    while let left @ 1.. = store.roll_up(Timestamp::now())? as u64 {
        most = most.max(left);
        progress("Making rollups", most - left, most);
    }
    Ok(())
}
