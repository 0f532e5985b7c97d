//! The rows of the ledger. They share a table, because one insert into one partition is all that is atomic.

use clickhouse::Row;
use jetlag_batch::{Digest, Outcome, Status};
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use serde::Serialize;

use crate::error::Result;
use crate::lanes::Lane;
use crate::log::{Entry, Origin};
use crate::request::TargetId;
use crate::summing::SPANS;

/// As in the schema. The columns that each kind uses:
///
/// | Kind | `owner` | `time` | `key` | `id` | `seen` | `count` |
/// |---|---|---|---|---|---|---|
/// | Receipt | Half the batch's name | | The other half | Its digest | Arrival | |
/// | Receipt of part 1: a claim | Its key | Its end | The batch | | | |
/// | Receipt of part 2: a turn | The claim's key | Its end | The batch | The attempt | Its start | 1 once given up |
/// | Piece | Target | The batch's last instant | The batch | Its page | | Rows |
/// | Piece above level 0 | Target | The stretch | Its signature | Its page | | Rows |
/// | Target, Recorded | Target | | | | | |
/// | Status | Target | Since | Reason | | Last seen | |
/// | Outcome | | Minute | The entry | Outcome | Arrival | Batches |
/// | Gap | See [`Line::gap`] | | The entry | Outcome | Arrival | Batches |
/// | Collector | | | Name and namespace | | Last heard | |
/// | Chore | Target | The stretch | | | Last arrival | The `end` that is summed |
#[derive(Clone, Copy)]
pub enum Kind {
    Receipt,
    Piece,
    Target,
    Recorded,
    Status,
    Outcome,
    Gap,
    Collector,
    Chore,
}

#[derive(Default, Row, Serialize)]
pub struct Line {
    pub shard: i64,
    pub day: u16,
    pub kind: u8,
    pub owner: i64,
    pub part: u8,
    pub level: u8,
    pub time: i64,
    pub key: u64,
    pub id: u64,
    pub start: i64,
    pub end: i64,
    pub seen: i64,
    pub count: u64,
    pub dictionaries: Vec<i64>,
    pub namespace: String,
    pub service: String,
    pub pod: String,
    pub text: String,
}

/// The same in every process and version.
pub fn hash(value: &impl Serialize) -> u64 {
    twox_hash::XxHash3_64::oneshot(&postcard::to_stdvec(value).expect("it has only numbers and text"))
}

pub fn day(time: Timestamp) -> u16 {
    (time.0 / Nanos::DAY.0 as i64).clamp(0, u16::MAX.into()) as u16
}

/// What tells a repeat.
#[derive(Clone, Copy, Serialize)]
pub struct Receipt {
    /// Of the namespace and the batch's id.
    pub name: (i64, u64),
    pub digest: u64,
}

impl Receipt {
    pub fn of(origin: &Origin, digest: Digest) -> Self {
        let word = |digest: Digest, index: usize| u64::from_le_bytes(digest.0.as_chunks().0[index]);
        let name = Digest::of([origin.namespace.as_bytes(), origin.batch.0.as_bytes()]);
        Self { name: (word(name, 0) as i64, word(name, 1)), digest: word(digest, 0) }
    }

    /// The same for each attempt to store one batch.
    pub fn key(self) -> u64 {
        hash(&self)
    }

    pub fn line(self, received: Timestamp) -> Line {
        Line {
            owner: self.name.0,
            key: self.name.1,
            id: self.digest,
            seen: received.0,
            ..Line::of(Kind::Receipt)
        }
    }
}

impl Line {
    pub fn of(kind: Kind) -> Self {
        Self { kind: kind as u8, ..Self::default() }
    }

    /// Lines of one place are inserted together or not at all.
    pub fn placed(self, shard: i64, time: Timestamp) -> Self {
        Self { shard, day: day(time), ..self }
    }

    pub fn during(self, range: TimeRange) -> Self {
        Self { start: range.start.0, end: range.end.0, ..self }
    }

    fn about(self, namespace: &str, service: &str, pod: &str) -> Self {
        Self { namespace: namespace.into(), service: service.into(), pod: pod.into(), ..self }
    }

    pub fn lane(lane: &Lane, known: TimeRange, recorded: Option<TimeRange>) -> Result<Vec<Self>> {
        let (target, owner) = (&lane.target, lane.id().0);
        let line = |kind: Kind, range: TimeRange| {
            let line = Self { owner, ..Self::of(kind) };
            line.during(range).about(&target.namespace, &target.service, &target.pod)
        };
        let identity = Self { text: serde_json::to_string(lane)?, ..line(Kind::Target, known) };
        Ok([identity].into_iter().chain(recorded.map(|range| line(Kind::Recorded, range))).collect())
    }

    /// The text begins with 20 digits, by which the greatest is the last seen.
    pub fn status(target: TargetId, status: &Status) -> Result<Self> {
        let text = format!("{:020}{}", status.seen.0.max(0), serde_json::to_string(status)?);
        let (time, seen, key) = (status.since.0, status.seen.0, hash(&status.reason.name()));
        Ok(Self { owner: target.0, time, key, seen, text, ..Self::of(Kind::Status) })
    }

    /// It counts once for each `key`.
    pub fn outcome(entry: &Entry, key: u64) -> Self {
        let Entry { origin, time, outcome, reason, batches, .. } = entry;
        let line = Self {
            time: time.floor(Nanos::MINUTE).0,
            key,
            id: *outcome as u64,
            seen: time.0,
            count: (*batches).into(),
            text: reason.clone(),
            ..Self::of(Kind::Outcome)
        };
        line.about(&origin.namespace, &origin.service, &origin.pod)
    }

    /// One of a batch that was turned away is owned as that batch's receipt would be.
    pub fn gap(entry: &Entry, key: u64) -> Self {
        let Entry { origin, time, outcome, reason, batches, covers } = entry;
        let may_close = matches!(outcome, Outcome::Rejected | Outcome::Retryable);
        let line = Self {
            owner: if may_close { Receipt::of(origin, Digest::default()).name.0 } else { key as i64 },
            key,
            id: *outcome as u64,
            seen: time.0,
            count: (*batches).into(),
            text: reason.clone(),
            ..Self::of(Kind::Gap)
        };
        line.during(*covers).about(&origin.namespace, &origin.service, &origin.pod)
    }

    /// They have each stretch that holds `time` summed, or summed again. Their `end` is when they were written.
    pub fn chores(target: TargetId, time: Timestamp, received: Timestamp) -> impl Iterator<Item = Self> {
        let (end, seen) = (Timestamp::now().0, received.0);
        (1..SPANS.len()).map(move |level| Self {
            end,
            seen,
            ..Self::chore(target, level, time.floor(SPANS[level]))
        })
    }

    pub fn chore(target: TargetId, level: usize, stretch: Timestamp) -> Self {
        Self { owner: target.0, level: level as u8, time: stretch.0, ..Self::of(Kind::Chore) }
            .placed(target.0, stretch)
    }

    pub fn collector(name: &str, namespace: &str, seen: Timestamp) -> Self {
        let line = Self {
            key: hash(&(name, namespace)),
            seen: seen.0,
            text: name.into(),
            ..Self::of(Kind::Collector)
        };
        line.about(namespace, "", "")
    }

    pub fn logged(entry: &Entry, key: u64) -> impl Iterator<Item = Self> + use<> {
        let Entry { origin, time, .. } = entry;
        let gap = entry.outcome.is_gap().then(|| Self::gap(entry, key));
        let collector = (!origin.collector.is_empty())
            .then(|| Self::collector(&origin.collector, &origin.namespace, *time));
        [Self::outcome(entry, key)].into_iter().chain(gap).chain(collector)
    }
}
