//! Stores each moment of a JVM once, however its chunks arrive.
//!
//! A stored batch leaves *claims*: on each of its chunks, and on the time that it has rows for. A later batch is divided
//! by them. What its own target has already is left out, what only other targets have becomes a copy (see
//! [`crate::lanes`]), and the rest is new.

mod claim;
mod division;
mod turn;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use jetlag_batch::{BatchId, Digest, Envelope, Target};
use jetlag_profile::import::{Chunks, Imported};
use jetlag_profile::{Profile, TimeRange};

pub use self::claim::{Claim, ClaimKey};
use self::claim::{Held, Time};
use self::division::{Earlier, Slice};
pub use self::turn::Turn;
use self::turn::Turns;
use crate::batch::{Batch, Put};
use crate::error::{Result, StoreError};
use crate::log::Origin;
use crate::request::TargetId;
use crate::{Store, random};

/// For another server's turn. Past it, the batch is better off waiting at its sender.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// Batches with chunks go through it to the store.
#[derive(Default)]
pub struct Gate {
    turns: Turns,
}

/// What a batch brings, but for its profile.
struct Offer<'a> {
    target: Target,
    chunks: Chunks<'a>,
    whole: Imported,
    time: Time,
    range: TimeRange,
    jvm_keys: Vec<ClaimKey>,
}

impl Gate {
    /// `whole` is the import of all of `chunks`. It takes the place of the batch's profile, which is empty.
    pub fn put(&self, store: &dyn Store, batch: Batch, chunks: Chunks, whole: Imported) -> Result<Put> {
        let range = whole.imprints.iter().map(|imprint| imprint.range).reduce(TimeRange::hull);
        let (Some(target), Some(range)) = (batch.envelope.target.clone(), range) else {
            return store.put(batch.with(whole.profile));
        };
        let facts = &whole.profile.jvms[0].facts;
        let time = Time {
            pod: target.pod.clone(),
            pid: facts.pid,
            started: facts.started,
            chunks: whole.imprints.iter().map(|imprint| (imprint.recorder, imprint.range)).collect(),
            coverage: Vec::new(),
        };
        let jvm_keys = ClaimKey::of_jvm(&target, facts).collect();
        let offer = Offer { target, chunks, whole, time, range, jvm_keys };

        let (mut turn, began) = (offer.turn(&batch), Instant::now());
        let _taken = self.turns.wait_for(&turn);
        let claims = loop {
            match store.claims(&turn)? {
                Some(claims) => break claims,
                None => store.give_way(&turn)?,
            }
            if began.elapsed() > LONGEST_WAIT {
                return Err(StoreError::Contended);
            }
            // Two that gave way to each other must not come back together.
            std::thread::sleep(Duration::from_millis(random() % 400));
            turn.attempt = random();
        };
        let put = offer.store(store, batch, &claims);
        if !matches!(put, Ok(Put::Stored)) {
            // Failing that, the turn lapses.
            _ = store.give_way(&turn);
        }
        put
    }
}

impl Offer<'_> {
    fn turn(&self, batch: &Batch) -> Turn {
        // Time is only ever taken from another recorder.
        let recorders =
            format!("{:?}", BTreeSet::from_iter(self.time.chunks.iter().map(|(recorder, _)| recorder)));
        let (origin, digest) = (Origin::of(&batch.envelope), batch.digest);
        let itself = Digest::of([origin.batch.0.as_bytes(), &digest.0]).to_string();
        let chunks = self
            .whole
            .imprints
            .iter()
            .map(|imprint| (ClaimKey::of_chunk(&self.target, imprint), itself.clone()));
        let keys = chunks.chain(self.jvm_keys.iter().map(|key| (*key, recorders.clone()))).collect();
        Turn { keys, range: self.range, origin, digest, attempt: random() }
    }

    /// The copies go first, under ids that a retry gives them again. The batch's own receipt and its claims come last.
    fn store(self, store: &dyn Store, mut batch: Batch, claims: &[Vec<u8>]) -> Result<Put> {
        let (own, earlier) = (TargetId::of(&self.target), Earlier::of(store, &self, claims)?);
        for imprint in &self.whole.imprints {
            let key = ClaimKey::of_chunk(&self.target, imprint);
            batch.claims.push(Claim::new(key, imprint.range, own, &Held::Chunk(imprint.clone()))?);
        }
        let Self { target, chunks, whole, mut time, range, jvm_keys } = self;
        let (slices, warnings) = earlier.divide(own, chunks, whole)?;
        batch.is_repeat = slices.is_empty() && warnings.is_empty();
        if slices.iter().any(|slice| !slice.originals.is_empty())
            && let Some(put) = store.repeat(&batch)?
        {
            return Ok(put);
        }

        let mut new = Profile::default();
        for (number, Slice { originals, profile, coverage }) in slices.into_iter().enumerate() {
            time.coverage.push((originals.clone(), coverage));
            if originals.is_empty() {
                new = profile;
                continue;
            }
            let name = postcard::to_stdvec(&(&batch.envelope.id, &originals, number))?;
            let digest = Digest::of([name.as_slice(), &batch.digest.0]);
            let envelope = Envelope::new(BatchId(digest.to_string()), Some(target.clone()));
            store.put(Batch { originals, ..Batch::new(envelope, digest, batch.received, profile) })?;
        }
        let time = Held::Time(time);
        for key in jvm_keys {
            batch.claims.push(Claim::new(key, range, own, &time)?);
        }
        new.provenance.warnings = warnings;
        let is_repeat = batch.is_repeat;
        store
            .put(batch.with(new))
            .map(|put| if is_repeat && put == Put::Stored { Put::Duplicate } else { put })
    }
}
