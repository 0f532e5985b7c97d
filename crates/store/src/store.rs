//! The engine's state, and its upkeep. Other modules add what it does.

use std::path::Path;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use jetlag_profile::{Nanos, Timestamp};

use crate::backend::clickhouse::{Address, ClickHouse};
use crate::backend::sqlite::Sqlite;
use crate::backend::{Backend, SharedFiles, Space};
use crate::deduplication::Turns;
use crate::error::Result;
use crate::migration::{self, Progress};
use crate::request::Usage;
use crate::retention;
use crate::write::OpenDictionaries;

/// Each call sees every batch whole or not at all.
pub struct Store {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) dictionaries: OpenDictionaries,
    pub(crate) turns: Turns,
    /// Batches of one id take the same lock.
    pub(crate) putting: [Mutex<()>; 32],
    maintained: AtomicI64,
}

impl Store {
    /// One in a folder, which is created or migrated if need be. It remembers a retention and a budget that it is given.
    pub fn embedded(
        folder: &Path,
        retention: Option<Nanos>,
        budget_bytes: Option<u64>,
        progress: Progress,
    ) -> Result<Self> {
        Ok(Self::on(migration::open_sqlite(Sqlite::open(folder, retention, budget_bytes)?, progress)?))
    }

    /// One that any number of servers share. Without a retention, it keeps the one that it has.
    pub fn clickhouse(address: Address, retention: Option<Nanos>, progress: Progress) -> Result<Self> {
        Ok(Self::on(migration::open_clickhouse(ClickHouse::connect(address, retention)?, progress)?))
    }

    pub(crate) fn on(backend: Arc<dyn Backend>) -> Self {
        let (dictionaries, turns, putting, maintained) = Default::default();
        Self { backend, dictionaries, turns, putting, maintained }
    }

    pub fn is_shared(&self) -> bool {
        self.shared_files().is_some()
    }

    pub fn shared_files(&self) -> Option<&dyn SharedFiles> {
        self.backend.shared_files()
    }

    pub fn retention(&self) -> Nanos {
        self.backend.retention()
    }

    pub fn usage(&self, now: Timestamp) -> Result<Usage> {
        let Space { used_bytes, budget_bytes, evicted_until } = self.backend.space()?;
        // Once the budget has been raised, there is room for the past again.
        let is_near_budget = budget_bytes.is_some_and(|budget| used_bytes > budget / 2);
        let kept_from =
            now.minus(self.retention()).max(if is_near_budget { evicted_until } else { Timestamp(0) });
        Ok(Usage { used_bytes, budget_bytes, kept_from })
    }

    /// Fails while batches cannot be stored.
    pub fn check(&self) -> Result<()> {
        self.backend.check()
    }

    /// Removes what is too old, and makes some rollups. True when there is more to do.
    pub fn maintain(&self, now: Timestamp) -> Result<bool> {
        self.maintained.store(now.0, Relaxed);
        self.dictionaries.close_unused();
        self.backend.keep_to_budget()?;
        let horizon = now.minus(self.retention()).max(Timestamp(0)).floor(retention::step(self.retention()));
        Ok(self.backend.delete_before(horizon)? || self.roll_up(now)? > 0)
    }

    /// The time of the last upkeep.
    pub(crate) fn maintained(&self) -> Timestamp {
        Timestamp(self.maintained.load(Relaxed))
    }
}
