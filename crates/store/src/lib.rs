//! Keeps batches, and answers a query with a profile.

mod batch;
mod clickhouse;
mod error;
mod format;
mod lanes;
mod log;
mod once;
mod planning;
mod renumbering;
mod request;
pub mod retention;
mod sqlite;
mod summing;

use jetlag_batch::Status;
use jetlag_profile::{Nanos, TimeRange, Timestamp};

pub use batch::{Batch, Put, truncation};
pub use clickhouse::{Address, BadAddress, ClickHouseStore, Copied, Fault};
pub use error::{Result, StoreError};
pub use lanes::{KnownTarget, Lanes};
pub use log::{Entry, Gap, Origin, Tally};
pub use once::{Claim, Gate, Turn};
pub use request::{Answer, Audience, Grain, Limits, Request, TargetId, Usage};
pub use sqlite::SqliteStore;

/// Each call sees every batch whole or not at all.
pub trait Store: Send + Sync {
    /// A batch that is stored is durable when this returns, and is in the log. One with chunks goes through a [`Gate`].
    fn put(&self, batch: Batch) -> Result<Put>;

    /// What [`Store::put`] would say, if a batch of this id is stored.
    fn repeat(&self, batch: &Batch) -> Result<Option<Put>>;

    /// The data of the claims with the turn's keys that touch its range. None while it is another server's turn.
    fn claims(&self, turn: &Turn) -> Result<Option<Vec<Vec<u8>>>>;

    /// Ends a turn whose batch was not stored. Only a store that several servers share knows of turns.
    fn give_way(&self, _turn: &Turn) -> Result<()> {
        Ok(())
    }

    /// For the batches that were not stored.
    fn log(&self, entries: &[Entry]) -> Result<()>;

    /// Of any time, in the order of their identities.
    fn targets(&self, audience: &Audience) -> Result<Vec<KnownTarget>>;

    /// For each target, those that began before `until`, the latest first.
    fn statuses(&self, targets: &[TargetId], until: Timestamp) -> Result<Vec<Vec<Status>>>;

    fn profile(&self, request: &Request) -> Result<Answer>;

    /// It changes when the targets' data in `range` does.
    fn revision(&self, targets: &[Lanes], range: TimeRange) -> Result<u64>;

    /// The log by arrival, to the minute, in `parts` equal parts of `range`.
    fn tallies(&self, audience: &Audience, range: TimeRange, parts: u32) -> Result<Vec<Tally>>;

    /// The batches for `range` that are not stored, or not whole. In time order.
    fn gaps(&self, audience: &Audience, range: TimeRange) -> Result<Vec<Gap>>;

    /// Each collector that has sent for one of the audience's namespaces, and when it last sent anything.
    fn collectors(&self, audience: &Audience) -> Result<Vec<(String, Timestamp)>>;

    fn retention(&self) -> Nanos;

    fn usage(&self, now: Timestamp) -> Result<Usage>;

    /// Fails while batches cannot be stored.
    fn check(&self) -> Result<()>;

    /// Removes what is too old, and makes some rollups. True when there is more to do.
    fn maintain(&self, now: Timestamp) -> Result<bool>;

    /// Only a store that several servers share has one.
    fn shelf(&self) -> Option<&dyn Shelf> {
        None
    }
}

/// Where one server leaves bytes for the others, for at least an hour.
pub trait Shelf {
    /// A name is used once.
    fn leave(&self, name: u64, bytes: Vec<u8>) -> Result<()>;

    fn fetch(&self, name: u64) -> Result<Option<Vec<u8>>>;
}

/// Servers that have never heard of each other draw different ones.
fn random() -> u64 {
    getrandom::u64().expect("the system has random numbers")
}
