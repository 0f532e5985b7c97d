//! What the engine needs of a database: to put, scan, sum and delete records and their blobs.
//!
//! A back end knows nothing of kinds, rollups or batches. Writing a record again changes nothing, so any write can be
//! repeated.

pub mod clickhouse;
pub mod sqlite;

use std::ops::Range;

use bytes::Bytes;
use jetlag_profile::{Nanos, TimeRange, Timestamp};

use crate::error::Result;

/// The time of keys is divided into slots of this length, by which records are counted and fetched.
pub const SLOT: Nanos = Nanos::MINUTE.times(10);

/// A sort of record. The module that writes one says what its fields hold. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Table(pub u8);

impl Table {
    /// Batches, and then each level of rollups.
    pub const SEGMENTS: [Self; 4] = [Self(0), Self(1), Self(2), Self(3)];
    pub const DICTIONARIES: Self = Self(10);
    pub const PENDING_ROLLUPS: Self = Self(11);
    pub const RECEIPTS: Self = Self(12);
    pub const CLAIMS: Self = Self(13);
    pub const TURNS: Self = Self(14);
    pub const LANES: Self = Self(15);
    pub const STATUSES: Self = Self(16);
    pub const OUTCOME_LABELS: Self = Self(17);
    pub const OUTCOMES: Self = Self(18);
    pub const GAPS: Self = Self(19);
    pub const COLLECTORS: Self = Self(20);
    pub const MIGRATIONS: Self = Self(21);

    pub fn key(self, owner: i64, time: Timestamp, id: i64) -> Key {
        Key { table: self, owner, time, id }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub table: Table,
    pub owner: i64,
    pub time: Timestamp,
    pub id: i64,
}

/// Two with one key become one, which has both their ranges, the later `kept`, and the data of the later version.
#[derive(Clone, Debug)]
pub struct Record {
    pub key: Key,
    pub range: TimeRange,
    /// It is removed, with its blobs, once this is too long ago.
    pub kept: Timestamp,
    /// What [`Reader::sum`] adds up.
    pub amount: i64,
    pub version: i64,
    /// None deletes the record, unless that has a later version.
    pub data: Option<Vec<u8>>,
}

impl Record {
    pub fn new(key: Key, range: TimeRange, data: Vec<u8>) -> Self {
        Self { key, range, kept: range.end, amount: 0, version: 0, data: Some(data) }
    }

    pub fn deleted(self) -> Self {
        Self { data: None, ..self }
    }

    pub fn data(&self) -> &[u8] {
        self.data.as_deref().unwrap_or_default()
    }
}

/// Some blobs of one record.
#[derive(Clone, Debug)]
pub struct BlobKey {
    pub record: Key,
    pub part: u8,
    pub sequences: Range<u32>,
}

/// It is kept under the first of its key's sequences, and replaces the blobs of the others.
pub struct Blob {
    pub key: BlobKey,
    /// That of its record.
    pub kept: Timestamp,
    pub data: Bytes,
}

/// Its records appear after its blobs. If it has a shard and all are kept until one day, they appear together.
#[derive(Default)]
pub struct Write {
    /// Without it, each record goes to its owner's.
    pub shard: Option<i64>,
    pub records: Vec<Record>,
    pub blobs: Vec<Blob>,
    /// The write fails with `Removed` if this record has been removed to make room.
    pub requires: Option<Key>,
}

pub enum Keys {
    Table(Table),
    Owners(Vec<(Table, i64)>),
    /// Each with the start of a slot.
    Slots(Vec<(Table, i64, Timestamp)>),
}

pub struct Scan {
    pub keys: Keys,
    /// Of the keys.
    pub times: TimeRange,
    /// What a record's range must overlap.
    pub touching: TimeRange,
}

impl Scan {
    pub fn of(keys: Keys) -> Self {
        Self { keys, times: TimeRange::ALL, touching: TimeRange::ALL }
    }

    pub fn owners(table: Table, owners: impl IntoIterator<Item = i64>) -> Self {
        Self::of(Keys::Owners(owners.into_iter().map(|owner| (table, owner)).collect()))
    }
}

/// The records of some owners, to be added up for each `step` of `times`, from its start.
pub struct Summing<'a> {
    pub table: Table,
    pub owners: &'a [i64],
    pub times: TimeRange,
    pub step: Nanos,
}

/// One owner's records in one step.
#[derive(Clone, Copy, Debug)]
pub struct Sum {
    pub owner: i64,
    pub start: Timestamp,
    pub amount: i64,
    pub count: u64,
    /// It holds the ranges of all.
    pub range: TimeRange,
}

/// What it gives is in no order.
pub trait Reader: Sync {
    fn scan(&self, scan: &Scan) -> Result<Vec<Record>>;

    fn sum(&self, summing: &Summing) -> Result<Vec<Sum>>;

    /// Names all the blobs that are wanted until the next call, so that they can come in one round trip.
    fn prefetch(&self, keys: &[BlobKey]) -> Result<()>;

    /// With their sequences, in that order.
    fn blobs(&self, key: &BlobKey) -> Result<Vec<(u32, Bytes)>>;
}

pub struct Space {
    pub used_bytes: u64,
    pub budget_bytes: Option<u64>,
    /// What is older was removed to keep to the budget.
    pub evicted_until: Timestamp,
}

pub trait Backend: Send + Sync {
    /// It is durable when this returns.
    fn write(&self, write: Write) -> Result<()>;

    fn reader(&self) -> Result<Box<dyn Reader + '_>>;

    /// Deletes some of what is kept until before `horizon`, and tidies up. True when there is more to delete.
    fn delete_before(&self, horizon: Timestamp) -> Result<bool>;

    /// Deletes the oldest records, for as long as it is over its budget.
    fn keep_to_budget(&self) -> Result<()> {
        Ok(())
    }

    /// The one that it was told last.
    fn retention(&self) -> Nanos;

    fn space(&self) -> Result<Space>;

    /// Fails while it cannot be written to.
    fn check(&self) -> Result<()>;

    /// Only a back end that several servers share has them.
    fn shared_files(&self) -> Option<&dyn SharedFiles> {
        None
    }
}

/// Where one server leaves a file for the others, for at least an hour.
pub trait SharedFiles {
    /// A name is used once.
    fn put(&self, name: u64, bytes: Vec<u8>) -> Result<()>;

    fn get(&self, name: u64) -> Result<Option<Vec<u8>>>;
}

pub fn range(start: i64, end: i64) -> TimeRange {
    TimeRange { start: Timestamp(start), end: Timestamp(end) }
}
