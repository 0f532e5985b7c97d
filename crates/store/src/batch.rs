//! A batch, once it has been read.

use jetlag_batch::{BatchId, Digest, Envelope, Outcome};
use jetlag_profile::{Counter, JvmId, Profile, Reading, TimeRange, Timestamp};

use crate::deduplication::Claim;
use crate::lanes::Lane;
use crate::log::{Entry, Origin};
use crate::request::TargetId;
use crate::write::Receipt;

pub struct Batch {
    pub envelope: Envelope,
    pub digest: Digest,
    pub received: Timestamp,
    /// Of one JVM, and not yet settled. It has the envelope's counters too.
    pub profile: Profile,
    /// The id that it was turned away under, if that happened before its own could be known.
    pub former_id: Option<BatchId>,
    /// Set when it is a copy of what these targets have.
    pub originals: Vec<TargetId>,
    pub claims: Vec<Claim>,
    /// Its target had all its chunks already.
    pub is_repeat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Put {
    Stored,
    Duplicate,
    /// Its namespace has a batch of this id and another digest.
    Conflict,
}

impl Batch {
    /// A batch without chunks takes an empty profile.
    pub fn new(envelope: Envelope, digest: Digest, received: Timestamp, profile: Profile) -> Self {
        let (empty, former_id, originals, claims, is_repeat) = Default::default();
        Self { envelope, digest, received, profile: empty, former_id, originals, claims, is_repeat }
            .with(profile)
    }

    /// In place of the profile that it has.
    pub(crate) fn with(self, mut profile: Profile) -> Self {
        for reading in &self.envelope.counters {
            let readings = profile.runtime.counters.entry(Counter(reading.name.clone().into())).or_default();
            readings.push(Reading { jvm: JvmId::default(), time: reading.time, value: reading.value });
        }
        Self { profile, ..self }
    }

    pub(crate) fn lane(&self) -> Option<Lane> {
        Some(Lane { target: self.envelope.target.clone()?, originals: self.originals.clone() })
    }

    pub(crate) fn receipt(&self) -> Receipt {
        Receipt::of(&Origin::of(&self.envelope), self.digest)
    }

    /// The names that its receipt goes under.
    pub(crate) fn origins(&self) -> impl Iterator<Item = Origin> + use<> {
        let origin = Origin::of(&self.envelope);
        let former = self.former_id.clone().map(|batch| Origin { batch, ..origin.clone() });
        [origin].into_iter().chain(former)
    }

    /// The time that it is about. It is kept until that is too long ago.
    pub fn range(&self) -> TimeRange {
        self.range_with(&self.profile)
    }

    /// The same, for a profile that it is yet to be given.
    pub fn range_with(&self, profile: &Profile) -> TimeRange {
        let Envelope { status, losses, counters, .. } = &self.envelope;
        let instants = (status.iter().map(|status| status.seen))
            .chain(losses.iter().map(|loss| loss.to))
            .chain(counters.iter().map(|reading| reading.time));
        let data = self.claims.iter().map(|claim| claim.range).chain(profile.recorded_range());
        let ranges = instants.map(TimeRange::instant).chain(data);
        ranges.reduce(TimeRange::hull).unwrap_or(TimeRange::instant(self.received))
    }

    /// The time of which it says anything about its target.
    pub(crate) fn known(&self) -> TimeRange {
        let Envelope { status, losses, .. } = &self.envelope;
        let starts = status.iter().map(|status| status.since).chain(losses.iter().map(|loss| loss.from));
        starts.map(TimeRange::instant).fold(self.range(), TimeRange::hull)
    }

    /// It brings more than news of its target.
    pub(crate) fn has_data(&self) -> bool {
        !self.profile.jvms.is_empty() || !self.envelope.counters.is_empty()
    }

    /// What the log says once it is stored. A copy is a part of another batch, and a repeat is logged as turned away.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let (origin, time, truncation) =
            (Origin::of(&self.envelope), self.received, truncation(&self.profile));
        let outcome = if truncation.is_some() { Outcome::Truncated } else { Outcome::Accepted };
        let reason = truncation.unwrap_or_default();
        let own = Entry { origin: origin.clone(), time, outcome, reason, batches: 1, covers: self.range() };
        let losses = self.envelope.losses.iter().map(|loss| Entry {
            origin: origin.clone(),
            time,
            outcome: loss.outcome,
            reason: loss.reason.clone(),
            batches: loss.batches,
            covers: TimeRange { start: loss.from.min(loss.to), end: loss.to },
        });
        (self.originals.is_empty() && !self.is_repeat).then_some(own).into_iter().chain(losses).collect()
    }
}

/// What was lost while a batch's chunks were read.
pub fn truncation(profile: &Profile) -> Option<String> {
    let warnings = &profile.provenance.warnings;
    (!warnings.is_empty()).then(|| warnings.join(". "))
}
