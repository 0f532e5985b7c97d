//! The blobs of format 1, where they differ from today's.

use std::collections::BTreeMap;

use jetlag_profile::{
    Attributes, CpuUse, Id, Jvm, JvmId, Kind, Loss, Lost, Processors, Profile, Provenance, Sample, Series,
    Source, State, StringId, ThreadId, Timestamp, Track,
};
use serde::Deserialize;

use crate::error::Result;
use crate::format::deltas::Tables;
use crate::format::part::{self, Part};
use crate::format::planes::{Layout, Planes};
use crate::format::{decode, decompress, rows, to_bytes};
use crate::request::TargetId;

/// In SQL, the numbers of all parts but the outlines, which are made anew.
pub const IS_MIGRATED: &str = "part NOT BETWEEN 9 AND 13";

pub fn part(number: u8) -> Option<Part> {
    let track = |id: u8| Track::try_from(id).ok().map(Part::Rows);
    match number {
        0 => Some(Part::Facts),
        1 => Some(Part::Runtime),
        2..=8 => track(number - 2),
        14 => Some(Part::Dumps),
        15 => Some(Part::Accounts),
        16 => Some(Part::Trace),
        17 => Some(Part::WaitEnds),
        18..=21 => track(number - 11),
        _ => None,
    }
}

/// With the target of each JVM that its threads name.
pub fn as_profile(Tables { symbols, stacks, threads, .. }: Tables) -> (Profile, Vec<TargetId>) {
    let (mut profile, mut targets) = (Profile { symbols, stacks, ..Profile::default() }, Vec::new());
    for (target, _, thread) in threads {
        targets.resize(targets.len().max(thread.jvm.index() + 1), target);
        targets[thread.jvm.index()] = target;
        profile.threads.intern(thread);
    }
    (profile, targets)
}

pub type OldRun = (Source, Vec<(Sample, Attributes)>);

/// A row had its attributes in four more columns.
pub fn decode_rows(blob: &[u8]) -> Result<Vec<OldRun>> {
    let bytes = decompress(blob)?;
    let ((runs, layout), planes): ((Vec<(Source, usize)>, Layout<10>), _) =
        postcard::take_from_bytes(&bytes)?;
    let mut planes = Planes::new(layout, planes, runs.iter().map(|run| run.1).sum())?;
    let runs = runs.into_iter().map(|(source, length)| {
        let (mut rows, mut last) = (Vec::with_capacity(length), rows::before_first(&source));
        while rows.len() < length {
            rows.extend(planes.read(length - rows.len()).map(|cells| {
                let [time, duration, thread, stack, weight, count, state, subject, holder, doubts] = cells;
                last = rows::following([time, duration, thread, stack, weight, count, 0], &last);
                let state = State::with_id(state as u8).unwrap_or_default();
                let attributes = Attributes {
                    // Views judge that anew, from the stack.
                    state: if state == State::Idle { State::Waiting } else { state },
                    subject: StringId::from_index(subject as usize),
                    holder: (holder as usize).checked_sub(1).map(ThreadId::from_index),
                    is_inlined: doubts & 1 != 0,
                    is_biased: doubts & 2 != 0,
                    ..Attributes::default()
                };
                (Sample::from_cells(last), attributes)
            }));
        }
        (source, rows)
    });
    Ok(runs.collect())
}

pub fn add_rows(profile: &mut Profile, track: Track, runs: Vec<OldRun>) {
    for (source, rows) in runs {
        let rows =
            rows.into_iter().map(|(row, set)| Sample { attributes: profile.attributes.intern(set), ..row });
        profile.series.push(Series { track, source, samples: rows.collect() });
    }
}

/// Only to be read past.
#[derive(Deserialize)]
enum OldTrack {
    Kind(#[expect(dead_code)] Kind),
    OtherWaits,
    GcWork,
    Exceptions,
    Pinning,
    Survivors,
    ExplicitGc,
}

#[derive(Deserialize)]
enum OldLost {
    Samples(u64, Option<ThreadId>),
    Bytes(u64),
    ChunksSoFar(u64),
}

/// For a part that is not rows.
pub fn read_into(profile: &mut Profile, part: Part, blob: &[u8]) -> Result<()> {
    match part {
        Part::Facts => {
            let (jvm, provenance, _, records_collections): (Jvm, Provenance, Vec<(OldTrack, Source)>, bool) =
                decode(blob)?;
            (profile.jvms, profile.provenance) = (vec![jvm], provenance);
            profile.runtime.records_collections |= records_collections;
        }
        Part::Accounts => {
            type Start = (Vec<CpuUse>, BTreeMap<JvmId, Processors>, Vec<(JvmId, Timestamp, OldLost)>);
            let bytes = decompress(blob)?;
            let ((cpu_use, processors, losses), rest): (Start, _) = postcard::take_from_bytes(&bytes)?;
            let losses = Vec::from_iter(losses.into_iter().map(|(jvm, time, lost)| {
                let (lost, amount, thread) = match lost {
                    OldLost::Samples(count, thread) => (Lost::Samples, count, thread),
                    OldLost::Bytes(bytes) => (Lost::Bytes, bytes, None),
                    OldLost::ChunksSoFar(chunks) => (Lost::ChunksSoFar, chunks, None),
                };
                Loss { jvm, time, lost, amount, thread }
            }));
            profile.accounts =
                postcard::from_bytes(&[&to_bytes(&(cpu_use, processors, losses)), rest].concat())?;
        }
        _ => part::read_into(profile, part, blob)?,
    }
    Ok(())
}
