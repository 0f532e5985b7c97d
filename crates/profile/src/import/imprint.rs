//! Tells a chunk that was seen before, and which of its events were.
//!
//! A chunk's bytes say little: it grows while its JVM writes, and secrets or whole types of events may have been taken
//! out of it. Its clock stays, and so do the order and the times of each type's events. So a chunk is the same as an
//! earlier one when it has that one's clock, and of each type that both have, one's events begin with the other's.
//! JVMs that were started together have clocks of their own, and those restored from one snapshot soon have events of
//! their own.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jetlag_jfr::{Chunk, Clock, Record};
use serde::{Deserialize, Serialize};

use super::facts::Recorder;
use super::survey::Survey;
use crate::jvm::JvmFacts;
use crate::time::{TimeRange, Timestamp};

/// A chunk's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct ChunkId {
    start_nanos: i64,
    start_ticks: i64,
    ticks_per_second: i64,
}

/// One sight of a chunk. Stores keep it, by position.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Imprint {
    pub id: ChunkId,
    pub range: TimeRange,
    pub recorder: Recorder,
    pid: Option<u64>,
    started: Option<Timestamp>,
    /// By the [`key`] of the type.
    tallies: BTreeMap<u32, Tally>,
}

/// The events of one type.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
struct Tally {
    count: u64,
    /// The [`mark`]s of the first and of the last.
    ends: [u32; 2],
    /// The method that the last one was in. A chunk that is still growing may not name it yet.
    method: u32,
}

/// FNV-1a. Types and methods go by their names, since their numbers may differ once a tool has rewritten the chunk.
fn key(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The low bits of an event's nanosecond.
fn mark(event: &Record) -> u32 {
    event.interval().map_or(0, |(start, _)| start as u32)
}

/// Whoever has a chunk already, by a number of the caller's choice.
pub type Holder = i64;
pub type Holders = BTreeSet<Holder>;

impl Imprint {
    pub(super) fn of(chunk: &Chunk, survey: &Survey, facts: &JvmFacts) -> Self {
        let tallies = survey.ends.iter().zip(&survey.counts).filter_map(|(ends, &count)| {
            let [first, last] = ends.as_ref()?;
            let frame = last.get("stackTrace").get("frames").elements().next();
            let method = frame.and_then(|frame| frame.get("method").get("name").text()).unwrap_or_default();
            Some((
                key(&last.described().name),
                Tally { count, ends: [first, last].map(mark), method: key(&method) },
            ))
        });
        let Clock { start_nanos, start_ticks, ticks_per_second } = chunk.header().clock;
        Self {
            id: ChunkId { start_nanos, start_ticks, ticks_per_second },
            range: survey.stated,
            recorder: Recorder::of(chunk),
            pid: facts.pid,
            started: facts.started,
            tallies: tallies.collect(),
        }
    }

    /// `chunk` is the one that `self` was made of.
    pub(super) fn is_same_as(&self, earlier: &Self, chunk: &Chunk) -> bool {
        fn agree<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
            one.zip(other).is_none_or(|(one, other)| one == other)
        }
        if (self.id, self.recorder) != (earlier.id, earlier.recorder)
            || !agree(self.pid, earlier.pid)
            || !agree(self.started, earlier.started)
        {
            return false;
        }
        let mut has_grown = false;
        for (own, known) in
            self.tallies.iter().filter_map(|(key, own)| Some((own, earlier.tallies.get(key)?)))
        {
            let fits = match own.count.cmp(&known.count) {
                Ordering::Less => self.range.end < earlier.range.end,
                Ordering::Equal => {
                    own.ends[1] == known.ends[1]
                        && (own.method == known.method || self.range != earlier.range)
                }
                Ordering::Greater => self.range.end > earlier.range.end,
            };
            if !fits || own.ends[0] != known.ends[0] {
                return false;
            }
            has_grown |= own.count > known.count;
        }
        let tallies = Vec::from_iter(type_keys(chunk).iter().map(|key| earlier.tallies.get(key)));
        !has_grown
            || numbered(chunk, chunk.events()).all(|(number, event)| {
                let tally = tallies[event.type_index().position()];
                tally.is_none_or(|tally| tally.count != number + 1 || tally.ends[1] == mark(&event))
            })
    }
}

/// By the position of the type in the chunk's metadata.
fn type_keys(chunk: &Chunk) -> Vec<u32> {
    chunk.metadata().types().map(|(_, described)| key(&described.name)).collect()
}

/// Each event with the number of those of its type before it.
fn numbered<'a>(
    chunk: &Chunk,
    events: impl Iterator<Item = Record<'a>>,
) -> impl Iterator<Item = (u64, Record<'a>)> {
    let mut counts = vec![0; chunk.metadata().types().len()];
    events.map(move |event| {
        let count = &mut counts[event.type_index().position()];
        *count += 1;
        (*count - 1, event)
    })
}

/// The events of a chunk that some holders have, and no others.
pub(super) struct Portion {
    /// Of each type's events, by the position of the type in the chunk's metadata.
    pub numbers: Vec<Range<u64>>,
    /// Those of the portion that the chunk itself is counted with: all who have any of it.
    pub all_holders: Holders,
    /// The holders of each portion that the chunk has.
    pub all: BTreeSet<Holders>,
}

impl Portion {
    /// `same` are the earlier sights of the chunk. With no `holders`, it has the events that are new.
    pub fn of(chunk: &Chunk, counts: &[u64], same: &[(Holder, &Imprint)], holders: &Holders) -> Self {
        let all_holders = Holders::from_iter(same.iter().map(|(holder, _)| *holder));
        let mut all = BTreeSet::from([all_holders.clone()]);
        let numbers = type_keys(chunk).into_iter().zip(counts).map(|(key, &count)| {
            let reach = |holder: &Holder| {
                let sights = same.iter().filter(|(other, _)| other == holder);
                sights.filter_map(|(_, sight)| Some(sight.tallies.get(&key)?.count)).max().unwrap_or(0)
            };
            for start in all_holders.iter().map(reach).chain([0]).filter(|start| *start < count) {
                all.insert(all_holders.iter().copied().filter(|holder| reach(holder) > start).collect());
            }
            let end = holders.iter().map(reach).fold(count, u64::min);
            all_holders.difference(holders).map(reach).max().unwrap_or(0).min(end)..end
        });
        Self { numbers: numbers.collect(), all_holders, all }
    }

    pub fn is_empty(&self) -> bool {
        self.numbers.iter().all(Range::is_empty)
    }

    /// Those of all the chunk's `events` that it has.
    pub fn events<'a>(
        &self,
        chunk: &Chunk,
        events: impl Iterator<Item = Record<'a>>,
    ) -> impl Iterator<Item = Record<'a>> {
        numbered(chunk, events)
            .filter(|(number, event)| self.numbers[event.type_index().position()].contains(number))
            .map(|(_, event)| event)
    }
}
