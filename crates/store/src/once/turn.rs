//! Lets only one batch at a time decide what is new of a chunk, or of a JVM's time.

use std::sync::{Condvar, Mutex, PoisonError};

use jetlag_batch::Digest;
use jetlag_profile::TimeRange;

use super::claim::ClaimKey;
use crate::log::Origin;

/// What a batch is about to claim.
#[derive(Clone, Debug)]
pub struct Turn {
    /// Each with a party. Batches of one party take nothing from each other, and need not wait.
    pub(crate) keys: Vec<(ClaimKey, String)>,
    pub(crate) range: TimeRange,
    pub(crate) origin: Origin,
    pub(crate) digest: Digest,
    /// It tells one try from the next.
    pub(crate) attempt: u64,
}

impl Turn {
    /// For a turn at the same time.
    pub(crate) fn must_wait_for(&self, key: ClaimKey, party: &str) -> bool {
        self.keys.iter().any(|(own_key, own_party)| *own_key == key && own_party != party)
    }
}

/// Those of one server.
#[derive(Default)]
pub(super) struct Turns {
    taken: Mutex<Vec<Turn>>,
    ended: Condvar,
}

pub(super) struct Taken<'a> {
    turns: &'a Turns,
    attempt: u64,
}

impl Turns {
    pub fn wait_for(&self, turn: &Turn) -> Taken<'_> {
        let is_in_the_way = |other: &Turn| {
            other.range.overlaps(turn.range)
                && other.keys.iter().any(|(key, party)| turn.must_wait_for(*key, party))
        };
        let taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = self.ended.wait_while(taken, |taken| taken.iter().any(is_in_the_way));
        taken.unwrap_or_else(PoisonError::into_inner).push(turn.clone());
        Taken { turns: self, attempt: turn.attempt }
    }
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        self.turns
            .taken
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|turn| turn.attempt != self.attempt);
        self.turns.ended.notify_all();
    }
}
