//! Views of a store: profiles for a scope and a range, and what is known of the targets and their batches.

mod cache;
mod diagnosis;
mod evidence;
mod gaps;
mod health;
mod loading;
mod memory;
mod restarts;
pub mod routes;
mod scope_state;
mod services;
mod times;
mod upkeep;

use jetlag_profile::Nanos;
use jetlag_store::{Limits, Store};

use self::cache::Cache;
pub use self::loading::Loaded;
pub use self::upkeep::Upkeep;
use crate::ingest::{Intake, Journal};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub batch_bytes: u64,
    pub decompressed_bytes: u64,
    /// The longest range of a whole namespace's allocation summary.
    pub allocation_range: Nanos,
    pub limits: Limits,
}

pub struct Fleet {
    pub store: Store,
    pub settings: Settings,
    pub intake: Intake,
    pub journal: Journal,
    cache: Cache,
}

impl Fleet {
    pub fn new(store: Store, settings: Settings) -> Self {
        Self {
            store,
            settings,
            intake: Intake::new(&settings),
            journal: Journal::default(),
            cache: cache::new(settings.limits),
        }
    }
}
