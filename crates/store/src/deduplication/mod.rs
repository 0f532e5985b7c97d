//! Stores each moment of a JVM once, however its chunks arrive.
//!
//! A stored batch leaves *claims*: on each of its chunks, and on the time that it has rows for. A later batch is divided
//! by them. What its own target has already is left out, what only other targets have becomes a copy (see
//! [`crate::lanes`]), and the rest is new.

mod claim;
mod division;
mod turn;

use std::collections::BTreeSet;

use jetlag_batch::{BatchId, Digest, Envelope, Target};
use jetlag_profile::import::{Chunks, Imported};
use jetlag_profile::{Profile, TimeRange};

pub use self::claim::Claim;
use self::claim::{ClaimKey, Held, Time};
use self::division::{Earlier, Slice};
use self::turn::Turn;
pub use self::turn::Turns;
use crate::backend::Record;
use crate::batch::{Batch, Put};
use crate::error::Result;
use crate::format::to_bytes;
use crate::request::TargetId;
use crate::{Store, hash, random};

/// What a batch brings, but for its profile.
struct Offer<'a> {
    target: Target,
    chunks: Chunks<'a>,
    whole: Imported,
    time: Time,
    range: TimeRange,
    jvm_keys: Vec<ClaimKey>,
}

impl Store {
    /// `whole` is the import of all of `chunks`. It takes the place of the batch's profile, which is empty.
    pub fn put_chunks(&self, batch: Batch, chunks: Chunks, whole: Imported) -> Result<Put> {
        let range = whole.imprints.iter().map(|imprint| imprint.range).reduce(TimeRange::hull);
        let (Some(target), Some(range)) = (batch.envelope.target.clone(), range) else {
            return self.put(batch.with(whole.profile));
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

        let mut turn = offer.turn(&batch);
        let _taken = self.turns.wait_for(&turn);
        let claims = turn.take(self)?;
        let put = offer.store(self, batch, &claims);
        if !matches!(put, Ok(Put::Stored)) {
            // Failing that, the turn lapses.
            _ = turn.give_up(self);
        }
        put
    }
}

impl Offer<'_> {
    fn turn(&self, batch: &Batch) -> Turn {
        // Time is only ever taken from another recorder.
        let recorders = hash(&BTreeSet::from_iter(self.time.chunks.iter().map(|(recorder, _)| recorder)));
        let batch = batch.receipt().batch();
        let chunks =
            self.whole.imprints.iter().map(|imprint| (ClaimKey::of_chunk(&self.target, imprint), batch));
        let keys = chunks.chain(self.jvm_keys.iter().map(|key| (*key, recorders))).collect();
        Turn { keys, range: self.range, batch, attempt: random() }
    }

    /// The copies go first, under ids that a retry gives them again. The batch's own receipt and its claims come last.
    fn store(self, store: &Store, mut batch: Batch, claims: &[Record]) -> Result<Put> {
        let (own, earlier) = (TargetId::of(&self.target), Earlier::of(store, &self, claims)?);
        for imprint in &self.whole.imprints {
            let key = ClaimKey::of_chunk(&self.target, imprint);
            batch.claims.push(Claim::new(
                key,
                imprint.range,
                own,
                Held { chunk: Some(imprint.clone()), time: None },
            ));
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
            let name = to_bytes(&(&batch.envelope.id, &originals, number));
            let digest = Digest::of([name.as_slice(), &batch.digest.0]);
            let envelope = Envelope::new(BatchId(digest.to_string()), Some(target.clone()));
            store.put(Batch { originals, ..Batch::new(envelope, digest, batch.received, profile) })?;
        }
        for key in jvm_keys {
            batch.claims.push(Claim::new(key, range, own, Held { chunk: None, time: Some(time.clone()) }));
        }
        new.provenance.warnings = warnings;
        let is_repeat = batch.is_repeat;
        store
            .put(batch.with(new))
            .map(|put| if is_repeat && put == Put::Stored { Put::Duplicate } else { put })
    }
}
