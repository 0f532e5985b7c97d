//! The dictionaries that this server is adding to: one for each service and day.
//!
//! None is ever read back for writing. One that is too large, that must make room, or whose write failed is closed, and
//! the next batch begins another. That costs disk, and neither time nor memory.

use std::sync::{Arc, Mutex};

use hashbrown::HashMap;
use jetlag_batch::Target;
use jetlag_profile::{Nanos, Timestamp};

use super::dictionary::OpenDictionary;
use crate::error::Result;
use crate::lock;

/// A view reads all of a dictionary up to the end of its range. So one of this size is closed.
const LARGEST_BYTES: u64 = 64 << 20;

/// Of all that are open.
const ALL_BYTES: u64 = 400 << 20;

#[derive(Default)]
struct Entry {
    dictionary: Arc<Mutex<Option<OpenDictionary>>>,
    bytes: u64,
    last_used: Timestamp,
}

#[derive(Default)]
pub struct OpenDictionaries(Mutex<HashMap<(String, String, Timestamp), Entry>>);

impl OpenDictionaries {
    /// A service's batches take turns here, since each may use what the one before added.
    pub fn with(
        &self,
        target: &Target,
        time: Timestamp,
        joins_deltas: bool,
        add: impl FnOnce(&mut OpenDictionary) -> Result<()>,
    ) -> Result<()> {
        let key = (target.namespace.clone(), target.service.clone(), time.floor(Nanos::DAY));
        let dictionary = lock(&self.0).entry(key.clone()).or_default().dictionary.clone();
        let mut held = lock(&dictionary);
        let mut open = held.take().unwrap_or_else(|| OpenDictionary::new(joins_deltas));
        add(&mut open)?;
        *held = (open.bytes() < LARGEST_BYTES).then_some(open);

        let (mut all, bytes) = (lock(&self.0), held.as_ref().map_or(0, OpenDictionary::bytes));
        all.insert(key, Entry { dictionary: dictionary.clone(), bytes, last_used: Timestamp::now() });
        while all.values().map(|entry| entry.bytes).sum::<u64>() > ALL_BYTES {
            let largest = all.values().map(|entry| entry.bytes).max();
            all.retain(|_, entry| Some(entry.bytes) != largest);
        }
        Ok(())
    }

    pub fn close_unused(&self) {
        let is_in_use = |entry: &Entry| Arc::strong_count(&entry.dictionary) > 1;
        lock(&self.0)
            .retain(|_, entry| Timestamp::now().since(entry.last_used) < Nanos::HOUR || is_in_use(entry));
    }
}
