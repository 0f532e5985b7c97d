//! Lets only one batch at a time decide what is new of a chunk, or of a JVM's time.
//!
//! Within a server that takes a lock. Among servers, each first writes its turn and then reads the others', so of two
//! that do so at once, at least one sees the other. A turn ends with its batch's claims, when it is given up, or after
//! its lease.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use jetlag_profile::{Nanos, TimeRange, Timestamp};

use super::claim::ClaimKey;
use crate::backend::{Keys, Record, Scan, Table, Write};
use crate::error::{Result, StoreError};
use crate::format::to_bytes;
use crate::{Store, lock, random};

/// For another server's turn. Past it, the batch is better off waiting at its sender.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// Longer than a back end is waited for.
const LEASE: Nanos = Nanos::MINUTE.times(2);

/// What a batch is about to claim.
#[derive(Clone, Debug)]
pub(super) struct Turn {
    /// Each with a party. Batches of one party take nothing from each other, and need not wait.
    pub keys: Vec<(ClaimKey, i64)>,
    pub range: TimeRange,
    pub batch: i64,
    /// It tells one try from the next.
    pub attempt: u64,
}

impl Turn {
    /// For a turn at the same time.
    fn must_wait_for(&self, key: ClaimKey, party: i64) -> bool {
        self.keys.iter().any(|(own_key, own_party)| *own_key == key && *own_party != party)
    }

    /// Waits for the other servers, and gives the claims with its keys that touch its range.
    pub fn take(&mut self, store: &Store) -> Result<Vec<Record>> {
        let began = Instant::now();
        loop {
            self.announce(store, |record| record)?;
            if let Some(claims) = self.claims(store)? {
                return Ok(claims);
            }
            self.give_up(store)?;
            if began.elapsed() > LONGEST_WAIT {
                return Err(StoreError::Contended);
            }
            // Two that gave way to each other must not come back together.
            std::thread::sleep(Duration::from_millis(random() % 400));
            self.attempt = random();
        }
    }

    pub fn give_up(&self, store: &Store) -> Result<()> {
        self.announce(store, |record| Record { version: i64::MAX, ..record.deleted() })
    }

    /// A turn's version is when it began.
    fn announce(&self, store: &Store, change: fn(Record) -> Record) -> Result<()> {
        if !store.is_shared() {
            return Ok(());
        }
        let records = self.keys.iter().map(|(claim, party)| {
            let key = Table::TURNS.key(claim.0, self.range.end, self.attempt.cast_signed());
            change(Record {
                version: Timestamp::now().0,
                ..Record::new(key, self.range, to_bytes(&(self.batch, party)))
            })
        });
        store.backend.write(Write { shard: Some(self.batch), records: records.collect(), ..Write::default() })
    }

    /// None while it is another server's turn.
    fn claims(&self, store: &Store) -> Result<Option<Vec<Record>>> {
        let keys = self.keys.iter().flat_map(|(key, _)| [(Table::CLAIMS, key.0), (Table::TURNS, key.0)]);
        let times = TimeRange { start: self.range.start, end: Timestamp::MAX };
        let scan = Scan { keys: Keys::Owners(keys.collect()), times, touching: self.range };
        let (claims, turns): (Vec<Record>, Vec<Record>) = store
            .backend
            .reader()?
            .scan(&scan)?
            .into_iter()
            .partition(|record| record.key.table == Table::CLAIMS);
        for turn in turns.iter().filter(|turn| Timestamp::now().since(Timestamp(turn.version)) < LEASE) {
            let (owner, (batch, party)) = (turn.key.owner, postcard::from_bytes(turn.data())?);
            let has_ended = claims.iter().any(|claim| (claim.key.owner, claim.key.id) == (owner, batch));
            if !has_ended && self.must_wait_for(ClaimKey(owner), party) {
                return Ok(None);
            }
        }
        Ok(Some(claims))
    }
}

/// Those of one server.
#[derive(Default)]
pub struct Turns {
    taken: Mutex<Vec<Turn>>,
    ended: Condvar,
}

pub(super) struct Taken<'a> {
    turns: &'a Turns,
    attempt: u64,
}

impl Turns {
    pub(super) fn wait_for(&self, turn: &Turn) -> Taken<'_> {
        let is_in_the_way = |other: &Turn| {
            other.range.overlaps(turn.range)
                && other.keys.iter().any(|(key, party)| turn.must_wait_for(*key, *party))
        };
        let taken = self.ended.wait_while(lock(&self.taken), |taken| taken.iter().any(is_in_the_way));
        taken.unwrap_or_else(PoisonError::into_inner).push(turn.clone());
        Taken { turns: self, attempt: turn.attempt }
    }
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        lock(&self.turns.taken).retain(|turn| turn.attempt != self.attempt);
        self.turns.ended.notify_all();
    }
}
