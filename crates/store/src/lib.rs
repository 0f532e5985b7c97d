//! Keeps batches, and answers a query with a profile.
//!
//! One engine does all of that. SQLite and ClickHouse only hold its records: see [`backend`].

mod backend;
mod batch;
mod copy;
mod deduplication;
mod error;
mod format;
mod lanes;
mod log;
mod migration;
mod read;
mod request;
pub mod retention;
mod rollups;
mod store;
mod summing;
mod targets;
mod write;

pub use backend::SharedFiles;
pub use backend::clickhouse::{Address, BadAddress, Fault};
pub use batch::{Batch, Put, truncation};
pub use copy::Copied;
pub use error::{Result, StoreError};
pub use lanes::{KnownTarget, Lanes};
pub use log::{Entry, Gap, Origin, Tally};
pub use migration::Progress;
pub use request::{Answer, Grain, Limits, ReadScope, Request, TargetId, Usage};
pub use store::Store;

/// Servers that have never heard of each other draw different ones.
fn random() -> u64 {
    getrandom::u64().expect("the system has random numbers")
}

/// The same in every process and version.
fn hash(value: &impl serde::Serialize) -> i64 {
    twox_hash::XxHash3_64::oneshot(&format::to_bytes(value)).cast_signed()
}

/// A panic leaves nothing half done behind a lock: a transaction rolls back, and a dictionary is closed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Runs of `items` whose sizes add up to about `most`, so that no request or answer grows without bound.
fn portions<T>(items: &[T], most: u64, size: impl Fn(&T) -> u64) -> impl Iterator<Item = &[T]> {
    let mut total = 0;
    items.chunk_by(move |one, next| {
        total += size(one);
        let fits = total + size(next) <= most;
        total *= u64::from(fits);
        fits
    })
}
