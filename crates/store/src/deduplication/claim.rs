//! What a store notes of a batch, so that later ones can tell what of them it has.

use jetlag_batch::{Digest, Target};
use jetlag_profile::import::{Coverage, Imprint, Recorder};
use jetlag_profile::{JvmFacts, Nanos, TimeRange, Timestamp};
use serde::{Deserialize, Serialize};

use crate::backend::{Record, Table};
use crate::error::Result;
use crate::format::to_bytes;
use crate::request::TargetId;

/// What claims are found by. Each is of one namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClaimKey(pub(crate) i64);

impl ClaimKey {
    fn of(target: &Target, sort: &str, value: &impl Serialize) -> Self {
        let value = to_bytes(value);
        Self(TargetId::from(Digest::of([target.namespace.as_bytes(), sort.as_bytes(), &value])).0)
    }

    pub(super) fn of_chunk(target: &Target, imprint: &Imprint) -> Self {
        Self::of(target, "chunk", &imprint.id)
    }

    /// By where it was said to run, and by when it says that it started. Other JVMs may have the same.
    pub(super) fn of_jvm(target: &Target, facts: &JvmFacts) -> impl Iterator<Item = Self> + use<> {
        let Target { cluster, service, pod, container, .. } = target;
        let start = facts.pid.zip(facts.started).map(|process| Self::of(target, "start", &process));
        [Self::of(target, "place", &(cluster, service, pod, container, facts.pid))].into_iter().chain(start)
    }
}

/// It is kept for as long as its batch.
#[derive(Clone, Debug)]
pub struct Claim {
    key: ClaimKey,
    pub(crate) range: TimeRange,
    data: Vec<u8>,
}

impl Claim {
    pub(super) fn new(key: ClaimKey, range: TimeRange, holder: TargetId, held: Held) -> Self {
        Self { key, range, data: to_bytes(&(holder, held)) }
    }

    /// `batch` is that of its receipt.
    pub(crate) fn record(&self, batch: i64) -> Record {
        Record::new(Table::CLAIMS.key(self.key.0, self.range.end, batch), self.range, self.data.clone())
    }
}

/// A claim's data, with the target that holds it.
pub(super) fn read(record: &Record) -> Result<(TargetId, Held)> {
    Ok(postcard::from_bytes(record.data())?)
}

/// One of the two.
#[derive(Deserialize, Serialize)]
pub(super) struct Held {
    pub chunk: Option<Imprint>,
    pub time: Option<Time>,
}

/// The time of a JVM that one batch has rows for.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Time {
    pub pod: String,
    pub pid: Option<u64>,
    pub started: Option<Timestamp>,
    /// Each chunk's recorder and time.
    pub chunks: Vec<(Recorder, TimeRange)>,
    /// With the originals of the lane that has the rows.
    pub coverage: Vec<(Vec<TargetId>, Vec<Coverage>)>,
}

impl Time {
    /// async-profiler gives the start of the process, and the JDK that of the JVM in it.
    const SAME_START: Nanos = Nanos::SECOND.times(2);

    /// For two with one key. Nothing that is known of them tells them apart.
    pub fn may_be_of_one_jvm(&self, other: &Self) -> bool {
        self.pid.is_some()
            && (self.pod == other.pod || self.pod.is_empty() || other.pod.is_empty())
            && self
                .started
                .zip(other.started)
                .is_none_or(|(one, other)| one.distance(other) <= Self::SAME_START)
    }

    /// The times of each two chunks that one recorder wrote at once. It writes one at a time, so they are the very same
    /// chunk, or of two JVMs.
    pub fn chunks_beside<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = [TimeRange; 2]> + 'a {
        self.chunks.iter().flat_map(move |(recorder, range)| {
            let beside = other
                .chunks
                .iter()
                .filter(move |(theirs, time)| recorder == theirs && range.runs_with(*time));
            beside.map(move |(_, time)| [*range, *time])
        })
    }

    pub fn has_chunk_beside(&self, other: &Self) -> bool {
        self.chunks_beside(other).next().is_some()
    }
}
