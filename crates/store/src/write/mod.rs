//! Stores a batch. One write holds its pieces, what it adds to its dictionary, its receipt and its place in the log.
//!
//! Two servers may store one batch at once. Both attempts then stand, and readers take one.

mod dictionaries;
mod dictionary;
mod pieces;

use jetlag_batch::Digest;
use jetlag_profile::{Profile, Renumbering, TimeRange, Timestamp};

pub use self::dictionaries::OpenDictionaries;
pub use self::dictionary::OpenDictionary;
use crate::backend::{Record, Scan, Table, Write};
use crate::batch::{Batch, Put};
use crate::error::{Result, StoreError};
use crate::format::segment::Segment;
use crate::log::Origin;
use crate::request::TargetId;
use crate::{Store, hash, lock, rollups, targets};

/// What tells that a batch is stored already.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Receipt {
    /// Of the namespace and the batch's id.
    pub name: (i64, u64),
    pub digest: u64,
}

impl Receipt {
    pub fn of(origin: &Origin, digest: Digest) -> Self {
        let word = |digest: Digest, index: usize| u64::from_le_bytes(digest.0.as_chunks().0[index]);
        let name = Digest::of([origin.namespace.as_bytes(), origin.batch.0.as_bytes()]);
        Self { name: (word(name, 0).cast_signed(), word(name, 1)), digest: word(digest, 0) }
    }

    /// The same for each attempt to store one batch.
    pub fn batch(self) -> i64 {
        hash(&self)
    }

    /// Its range begins at the first arrival.
    pub fn record(self, received: Timestamp) -> Record {
        let key = Table::RECEIPTS.key(self.name.0, Timestamp(0), self.name.1.cast_signed());
        Record::new(key, TimeRange::instant(received), self.digest.to_le_bytes().into())
    }
}

impl Store {
    /// A batch that is stored is durable when this returns, and is in the log. One with chunks takes
    /// [`Self::put_chunks`].
    pub fn put(&self, batch: Batch) -> Result<Put> {
        let receipt = batch.receipt();
        let _alone = lock(&self.putting[receipt.name.1 as usize % self.putting.len()]);
        if let Some(put) = self.repeat(&batch)? {
            return Ok(put);
        }
        self.backend.keep_to_budget()?;
        let (time, lane) = (batch.range().end, batch.lane());
        let mut records = Vec::from_iter(
            batch.origins().map(|origin| Receipt::of(&origin, batch.digest).record(batch.received)),
        );
        records.extend(batch.claims.iter().map(|claim| claim.record(receipt.batch())));
        for (index, entry) in batch.entries().iter().enumerate() {
            records.extend(entry.records(hash(&(receipt, index))));
        }
        if let Some(lane) = &lane {
            records.extend(targets::lane_records(lane, batch.known(), batch.profile.recorded_range())?);
            records
                .extend(batch.envelope.status.iter().map(|status| targets::status_record(lane.id(), status)));
        }
        let shard = Some(lane.as_ref().map_or(receipt.name.0, |lane| lane.id().0));
        let commit = |mut write: Write, kept: Timestamp| {
            write.records.extend(records.iter().map(|record| Record { kept, ..record.clone() }));
            self.backend.write(Write { shard, ..write })
        };
        let Some(lane) = lane.filter(|_| batch.has_data()) else {
            return commit(Write::default(), time).map(|()| Put::Stored);
        };

        let (id, time) = (lane.id(), last_instant(&batch.profile, time));
        let attempt = || {
            self.dictionaries.with(&lane.target, time, !self.is_shared(), |dictionary| {
                let (ids, mut write) = (dictionary.absorb(&batch.profile, |_| id), Write::default());
                let header = BatchHeader { lane: id, batch: receipt.batch(), time, received: batch.received };
                add_batch(&mut write, header, &batch.profile, &ids, dictionary)?;
                commit(write, time)
            })
        };
        match attempt() {
            Err(StoreError::Removed) => attempt(),
            outcome => outcome,
        }
        .map(|()| Put::Stored)
    }

    /// What [`Self::put`] would say, if a batch of this id is stored.
    pub(crate) fn repeat(&self, batch: &Batch) -> Result<Option<Put>> {
        let own = batch.receipt().record(batch.received);
        let found = self.backend.reader()?.scan(&Scan::owners(Table::RECEIPTS, [own.key.owner]))?;
        let found = found.into_iter().find(|record| record.key == own.key);
        Ok(found.map(|record| if record.data == own.data { Put::Duplicate } else { Put::Conflict }))
    }
}

pub struct BatchHeader {
    pub lane: TargetId,
    /// See [`Receipt::batch`].
    pub batch: i64,
    /// See [`last_instant`].
    pub time: Timestamp,
    pub received: Timestamp,
}

/// A view finds a batch by this, so none of its rows or readings may end later. Otherwise it is `end`.
pub fn last_instant(profile: &Profile, end: Timestamp) -> Timestamp {
    let rows = profile.series.iter().flat_map(|series| series.samples.iter()).map(|row| row.span().end);
    let readings = profile.runtime.counters.values().flatten().map(|reading| reading.time);
    let collections = profile.runtime.collections.iter().map(|collection| collection.time);
    rows.chain(readings)
        .chain(collections)
        .chain(profile.dumps.iter().map(|dump| dump.time))
        .fold(end, Timestamp::max)
}

/// Adds a batch's data to `write`. The dictionary has absorbed the profile's tables, as `ids`.
pub fn add_batch(
    write: &mut Write,
    BatchHeader { lane, batch, time, received }: BatchHeader,
    profile: &Profile,
    ids: &Renumbering,
    dictionary: &mut OpenDictionary,
) -> Result<()> {
    let (pieces, mut segment) = (pieces::pieces(profile, ids, dictionary)?, Segment::new(0, lane, time));
    segment.contents.batch = batch;
    segment.contents.dictionaries.push(dictionary.save(time, write)?);
    for piece in pieces {
        let events = piece.rows;
        segment.add(piece, events, write);
    }
    write.records.extend([segment.record(), rollups::pending(1, lane, time, received)]);
    Ok(())
}
