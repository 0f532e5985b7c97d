//! The outcomes of batches that were not stored, until the store can take them.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jetlag_store::{Entry, ReadScope, Store};

/// Beyond this the oldest go. The metrics still count them.
const MOST_ENTRIES: usize = 10_000;

#[derive(Default)]
pub struct Journal {
    waiting: Mutex<VecDeque<Entry>>,
    /// Held while entries are on their way, so that a reader finds each in one place or the other.
    flushing: Mutex<()>,
}

impl Journal {
    fn waiting(&self) -> MutexGuard<'_, VecDeque<Entry>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, entry: Entry) {
        let mut waiting = self.waiting();
        if waiting.len() >= MOST_ENTRIES {
            waiting.pop_front();
        }
        waiting.push_back(entry);
    }

    /// Returns the reader's entries that the store did not take.
    pub fn flush(&self, store: &Store, readable: &ReadScope) -> Vec<Entry> {
        let _flushing = self.flushing.lock().unwrap_or_else(PoisonError::into_inner);
        let entries = Vec::from(std::mem::take(&mut *self.waiting()));
        if entries.is_empty() || store.log(&entries).is_ok() {
            return Vec::new();
        }
        let unlogged = entries.iter().filter(|entry| readable.has_origin(&entry.origin)).cloned().collect();
        let mut waiting = self.waiting();
        let room = MOST_ENTRIES.saturating_sub(waiting.len());
        entries.into_iter().rev().take(room).for_each(|entry| waiting.push_front(entry));
        unlogged
    }
}
