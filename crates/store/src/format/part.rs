//! The parts that a profile is stored in, so that a view reads only what it needs.

use jetlag_profile::{
    Aggregation, AttributeSets, Jvm, Kind, Profile, Provenance, Query, Samples, Series, Source, TimeRange,
    Track,
};
use serde::{Deserialize, Serialize};

use super::rows::{self, Run};
use super::{decode, encode};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(try_from = "u8", into = "u8")]
pub enum Part {
    /// The JVM, the sources of all tracks, and the event counts.
    Facts,
    Runtime,
    Dumps,
    Accounts,
    Trace,
    WaitEnds,
    Rows(Track),
    /// A kind's rows summed by thread and time, for charts.
    Outline(Kind),
}

impl From<Part> for u8 {
    fn from(part: Part) -> Self {
        match part {
            Part::Facts => 0,
            Part::Runtime => 1,
            Part::Dumps => 2,
            Part::Accounts => 3,
            Part::Trace => 4,
            Part::WaitEnds => 5,
            Part::Rows(track) => 64 + track.id(),
            Part::Outline(kind) => 128 + kind.id(),
        }
    }
}

impl TryFrom<u8> for Part {
    type Error = &'static str;

    fn try_from(id: u8) -> std::result::Result<Self, Self::Error> {
        match id {
            128.. => Kind::with_id(id - 128).map(Self::Outline).ok_or("no kind has this id"),
            64.. => Track::try_from(id - 64).map(Self::Rows),
            _ => Self::OTHERS.into_iter().find(|part| u8::from(*part) == id).ok_or("no part has this id"),
        }
    }
}

impl Part {
    /// Those that are not rows.
    pub const OTHERS: [Self; 6] =
        [Self::Facts, Self::Runtime, Self::Dumps, Self::Accounts, Self::Trace, Self::WaitEnds];

    /// That of a part that is rows.
    pub fn track(self) -> Option<Track> {
        match self {
            Self::Rows(track) => Some(track),
            Self::Outline(kind) => Some(Track::Kind(kind)),
            _ => None,
        }
    }

    /// The others mean nothing once summed.
    pub fn has_rollups(self) -> bool {
        self.track().map_or(matches!(self, Self::Facts | Self::Runtime), |track| {
            track.aggregation() == Aggregation::Sum
        })
    }

    /// Those with the events that `query` needs.
    pub fn of(query: &Query) -> Vec<Self> {
        let is_wanted = |part: &Self| match part {
            Self::Facts => true,
            Self::Runtime => query.runtime,
            Self::Rows(track) => query.tracks.contains(track),
            Self::Outline(_) => false,
            Self::Dumps | Self::WaitEnds => query.dumps,
            Self::Accounts => query.accounts,
            Self::Trace => query.calls,
        };
        Self::OTHERS.into_iter().chain(Track::all().map(Self::Rows)).filter(is_wanted).collect()
    }
}

/// One part of a batch or of a rollup, encoded.
pub struct Piece {
    pub part: Part,
    /// It holds all the times in the piece.
    pub range: TimeRange,
    pub rows: u64,
    pub blob: Vec<u8>,
}

type Facts = (Jvm, Provenance, Vec<(Track, Source)>, bool);

impl Piece {
    /// None when there are no runs.
    pub fn of_runs(part: Part, runs: &mut [Run], sets: &AttributeSets) -> Result<Option<Self>> {
        let Some(range) = Run::range_of(runs) else { return Ok(None) };
        let rows = runs.iter().map(|run| run.rows.len() as u64).sum();
        Ok(Some(Self { part, range, rows, blob: rows::encode(runs, sets)? }))
    }

    /// For a part that is not rows, of a profile of one JVM. None when it has nothing of that part.
    pub fn of(part: Part, profile: &Profile) -> Result<Option<Self>> {
        let Profile { runtime, trace, accounts, dumps, reported_deadlocks, displaced_wait_ends, .. } =
            profile;
        let recorded = profile.recorded_range();
        let instants = |times: &mut dyn Iterator<Item = jetlag_profile::Timestamp>| {
            times.map(TimeRange::instant).reduce(TimeRange::hull)
        };
        let (range, rows) = match part {
            Part::Facts => (recorded, 1),
            Part::Runtime => {
                let readings = || runtime.counters.values().flatten().map(|reading| reading.time);
                let collections = runtime.collections.iter().map(|collection| collection.time);
                let pauses = runtime.pauses.iter().map(|pause| pause.time);
                let rows = readings().count() + runtime.collections.len() + runtime.pauses.len();
                (instants(&mut readings().chain(collections).chain(pauses)), rows)
            }
            Part::Dumps => {
                let reports = reported_deadlocks.iter().map(|report| report.time);
                (instants(&mut dumps.iter().map(|dump| dump.time).chain(reports)), dumps.len().max(1))
            }
            Part::Accounts => (recorded.filter(|_| !accounts.is_empty()), 1),
            Part::Trace => {
                let calls = trace
                    .calls
                    .iter()
                    .map(|call| TimeRange { start: call.start, end: call.start.plus(call.duration) });
                let range = calls.chain(recorded).reduce(TimeRange::hull);
                (range.filter(|_| !trace.is_blank()), trace.calls.len())
            }
            Part::WaitEnds => {
                (instants(&mut displaced_wait_ends.iter().map(|(_, end)| *end)), displaced_wait_ends.len())
            }
            Part::Rows(_) | Part::Outline(_) => (None, 0),
        };
        let Some(range) = range else { return Ok(None) };
        let blob = match part {
            Part::Runtime => encode(runtime),
            Part::Dumps => encode(&(dumps, reported_deadlocks)),
            Part::Accounts => encode(accounts),
            Part::Trace => encode(trace),
            Part::WaitEnds => encode(displaced_wait_ends),
            _ => {
                let sources = profile.series.iter().map(|series| (series.track, series.source)).collect();
                let provenance = Provenance { inputs: Vec::new(), ..profile.provenance.clone() };
                encode::<Facts>(&(profile.jvms[0].clone(), provenance, sources, runtime.records_collections))
            }
        };
        Ok(Some(Self { part, range, rows: rows as u64, blob: blob? }))
    }
}

/// Adds what [`Piece::of`] made to a profile of one JVM.
pub fn read_into(profile: &mut Profile, part: Part, blob: &[u8]) -> Result<()> {
    let mut read = Profile::default();
    match part {
        Part::Runtime => read.runtime = decode(blob)?,
        Part::Dumps => (read.dumps, read.reported_deadlocks) = decode(blob)?,
        Part::Accounts => read.accounts = decode(blob)?,
        Part::Trace => read.trace = decode(blob)?,
        Part::WaitEnds => read.displaced_wait_ends = decode(blob)?,
        _ => {
            let (jvm, provenance, sources, records_collections) = decode::<Facts>(blob)?;
            (read.provenance, read.runtime.records_collections) = (provenance, records_collections);
            let series = sources.into_iter().map(|(track, source)| Series {
                track,
                source,
                samples: Samples::default(),
            });
            read.series = series.collect();
            profile.jvms.resize_with(1, Jvm::default);
            profile.jvms[0].absorb(jvm);
        }
    }
    profile.append(read);
    Ok(())
}
