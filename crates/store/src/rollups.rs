//! Sums each ten minutes, hour and day that is over, and again after a late batch.
//!
//! A rollup is the sum of whole batches, and is read only in place of all of them. So answers never depend on how far
//! this has come, and any server may make any rollup.

use std::collections::BTreeMap;
use std::sync::Arc;

use jetlag_profile::{AttributeSets, Kept, Nanos, Profile, TimeRange, Timestamp};

use crate::backend::{BlobKey, Keys, Reader, Record, Scan, Table, Write};
use crate::error::{Result, StoreError};
use crate::format::part::{self, Part, Piece};
use crate::format::rows;
use crate::format::segment::{PieceInfo, Segment, blob};
use crate::read::index::{Index, Visitor};
use crate::request::TargetId;
use crate::summing::{self, SPANS, STEPS, Slices, Sums};
use crate::{Store, portions, random};

/// A time is summed once it has been over, and has had no batch, for this long.
const QUIET: Nanos = Nanos::SECOND.times(30);

/// In one round.
const MOST_ROLLUPS: usize = 64;

/// A part whose sum has more repeats itself too little to gain by one.
const MOST_ROWS: usize = 2_000_000;

const PORTION_BYTES: u64 = 48 << 20;

/// Asks for the rollup that holds `time`. Its range ends at the last arrival, and its version is when it was written.
pub fn pending(level: usize, lane: TargetId, time: Timestamp, received: Timestamp) -> Record {
    let key = Table::PENDING_ROLLUPS.key(level as i64, time.floor(SPANS[level]), lane.0);
    let record = Record::new(key, TimeRange { start: received, end: received }, Vec::new());
    Record { kept: time, version: Timestamp::now().0, ..record }
}

impl Store {
    /// Makes some of those that are due, the lowest level first. Gives how many are left, with those.
    pub(crate) fn roll_up(&self, now: Timestamp) -> Result<usize> {
        let (quiet, level_of) = (now.minus(QUIET), |record: &Record| record.key.owner as usize);
        let mut due = self.backend.reader()?.scan(&Scan::of(Keys::Table(Table::PENDING_ROLLUPS)))?;
        due.retain(|each| each.key.time.plus(SPANS[level_of(each)]) <= quiet && each.range.end <= quiet);
        // In no order within a level, so that servers seldom take the same.
        due.sort_by_cached_key(|each| (level_of(each), random()));
        for pending in due.iter().take_while(|each| level_of(each) == level_of(&due[0])).take(MOST_ROLLUPS) {
            let (level, lane) = (level_of(pending), TargetId(pending.key.id));
            let (mut write, damage) = match make(&*self.backend.reader()?, level, lane, pending.key.time) {
                // Damage would come back in every round, and hold up the others. Answers need no rollup.
                Err(error @ (StoreError::Damaged(_) | StoreError::Incomplete)) => {
                    (Write::default(), Err(error))
                }
                made => (made?, Ok(())),
            };
            write.records.push(pending.clone().deleted());
            let next = (level + 1 < SPANS.len())
                .then(|| self::pending(level + 1, lane, pending.kept, pending.range.end));
            write.records.extend(next);
            self.backend.write(Write { shard: Some(lane.0), ..write }).and(damage)?;
        }
        Ok(due.len())
    }
}

/// The segments that a rollup of this level is made from.
struct Members {
    level: usize,
    segments: Vec<Arc<Segment>>,
}

impl Visitor for Members {
    fn takes(&self, level: usize) -> bool {
        level < self.level
    }

    fn visit(&mut self, _: usize, segment: &Arc<Segment>) -> bool {
        self.segments.push(segment.clone());
        true
    }
}

fn make(reader: &dyn Reader, level: usize, lane: TargetId, start: Timestamp) -> Result<Write> {
    let mut index = Index::of_times(reader, &[lane], TimeRange { start, end: start.plus(SPANS[level]) })?;
    let members = loop {
        let mut members = Members { level, segments: Vec::new() };
        index.walk(lane, &mut members);
        if index.is_whole() {
            break members.segments;
        }
        index.fetch()?;
    };
    let earlier = reader.scan(&Scan::of(Keys::Slots(vec![(Table::SEGMENTS[level], lane.0, start)])))?;
    let (current, outdated): (Vec<Record>, Vec<Record>) =
        earlier.into_iter().partition(|rollup| rollup.amount == index.signature());
    let mut write =
        Write { records: outdated.into_iter().map(Record::deleted).collect(), ..Write::default() };
    if members.len() < 2 || !current.is_empty() {
        return Ok(write);
    }

    // It goes with its first batch.
    let kept = members.iter().map(|member| member.kept).fold(Timestamp::MAX, Timestamp::min);
    let mut rollup = Segment { signature: index.signature(), kept, ..Segment::new(level, lane, start) };
    let mut groups: BTreeMap<(i64, u8), Vec<(&Segment, &PieceInfo)>> = BTreeMap::new();
    for (member, piece) in
        members.iter().flat_map(|member| member.contents.pieces.iter().map(move |piece| (member, piece)))
    {
        let dictionary = member.contents.dictionaries[piece.dictionary as usize].id;
        groups.entry((dictionary, piece.part.into())).or_default().push((member, piece));
    }
    let groups = Vec::from_iter(groups.into_values());
    let can_sum = |pieces: &[(&Segment, &PieceInfo)]| {
        pieces.iter().all(|(_, each)| each.part.has_rollups() && each.bytes > 0)
    };
    let keys = |pieces: &[(&Segment, &PieceInfo)]| {
        Vec::from_iter(
            pieces.iter().filter(|_| can_sum(pieces)).map(|(member, piece)| member.blob_key(piece)),
        )
    };
    for groups in portions(&groups, PORTION_BYTES, |pieces| pieces.iter().map(|(_, piece)| piece.bytes).sum())
    {
        reader.prefetch(&Vec::from_iter(groups.iter().flat_map(|pieces| keys(pieces))))?;
        for pieces in groups {
            let dictionaries = &mut rollup.contents.dictionaries;
            for (member, piece) in pieces {
                let state = member.contents.dictionaries[piece.dictionary as usize];
                match dictionaries.last_mut().filter(|last| last.id == state.id) {
                    Some(last) => *last = last.max(state),
                    None => dictionaries.push(state),
                }
            }
            let (part, infos) = (pieces[0].1.part, pieces.iter().map(|(_, piece)| piece));
            let range = infos.clone().map(|piece| piece.range).fold(pieces[0].1.range, TimeRange::hull);
            let summed = if can_sum(pieces) { sum(reader, level, part, &keys(pieces))? } else { None };
            let (rows, blob) = summed.map(|piece| (piece.rows, piece.blob)).unwrap_or_default();
            rollup.add(Piece { part, range, rows, blob }, infos.map(|piece| piece.events).sum(), &mut write);
        }
    }
    write.records.push(rollup.record());
    Ok(write)
}

/// None if it would be too large.
fn sum(reader: &dyn Reader, level: usize, part: Part, keys: &[BlobKey]) -> Result<Option<Piece>> {
    if part.track().is_none() {
        let mut profile = Profile::default();
        keys.iter().try_for_each(|key| part::read_into(&mut profile, part, &blob(reader, key)?))?;
        summing::join_facts(&mut profile);
        summing::thin(&mut profile.runtime, STEPS[level]);
        return Piece::of(part, &profile);
    }
    let slices = if let Part::Rows(_) = part { Slices::One } else { Slices::Every(STEPS[level]) };
    let (mut sums, mut sets) = (Sums::new(slices, TimeRange::ALL), AttributeSets::default());
    for key in keys {
        rows::decode(&blob(reader, key)?, &mut sets, Kept::InRollups, &mut sums)?;
        if sums.row_count() > MOST_ROWS {
            return Ok(None);
        }
    }
    Piece::of_runs(part, &mut sums.finish(), &sets)
}
