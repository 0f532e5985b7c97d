//! Which segments there are, and which rollups may stand for them.
//!
//! A rollup is read only while its signature is the sum of those of the batches in its time. So a late batch, a second
//! attempt or the retention puts it out of use at once, with no write and no lock.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use jetlag_profile::{TimeRange, Timestamp};

use crate::backend::{Keys, Reader, SLOT, Scan, Sum, Summing, Table};
use crate::error::Result;
use crate::format::segment::Segment;
use crate::request::TargetId;
use crate::summing::SPANS;

/// A level's table, a lane, and the start of a slot or of a rollup.
type Position = (Table, i64, Timestamp);

/// Segments are fetched in rounds: a walk notes those that it lacks, and [`Self::fetch`] gets them all at once.
pub struct Index<'a> {
    reader: &'a dyn Reader,
    range: TimeRange,
    /// The batches of each lane and slot, added up, in order.
    slots: Vec<Sum>,
    fetched: HashMap<Position, Vec<Arc<Segment>>>,
    lacking: HashSet<Position>,
}

/// What a walk does with the segments on its way.
pub trait Visitor {
    /// Whether rollups of this level are of any use.
    fn takes(&self, level: usize) -> bool;

    /// False asks for the segments below this rollup in its place.
    fn visit(&mut self, level: usize, segment: &Arc<Segment>) -> bool;
}

impl<'a> Index<'a> {
    /// Of the batches that have anything in `range`.
    pub fn of(reader: &'a dyn Reader, lanes: &[TargetId], range: TimeRange) -> Result<Self> {
        // A long wait is in a batch that ends after the range.
        let times = TimeRange { start: range.start, end: Timestamp::MAX };
        let mut index = Self::of_times(reader, lanes, times)?;
        index.slots.retain(|slot| slot.range.overlaps(range));
        Ok(Self { range, ..index })
    }

    /// Of the batches that end in the slots of `times`.
    pub fn of_times(reader: &'a dyn Reader, lanes: &[TargetId], times: TimeRange) -> Result<Self> {
        let times = TimeRange { start: times.start.max(Timestamp(0)).floor(SLOT), ..times };
        let mut owners = Vec::from_iter(lanes.iter().map(|lane| lane.0));
        owners.sort_unstable();
        owners.dedup();
        let mut slots =
            reader.sum(&Summing { table: Table::SEGMENTS[0], owners: &owners, times, step: SLOT })?;
        slots.sort_unstable_by_key(|slot| (slot.owner, slot.start));
        Ok(Self { reader, range: TimeRange::ALL, slots, fetched: HashMap::new(), lacking: HashSet::new() })
    }

    pub fn signature(&self) -> i64 {
        signature(&self.slots)
    }

    /// Visits the highest segments of a lane that the visitor takes, in time order. It is whole unless it lacked some.
    pub fn walk(&mut self, lane: TargetId, visitor: &mut dyn Visitor) {
        let slots = &self.slots[self.slots.partition_point(|slot| slot.owner < lane.0)..];
        let slots = &slots[..slots.partition_point(|slot| slot.owner == lane.0)];
        let mut walk =
            Walk { range: self.range, fetched: &self.fetched, lacking: &mut self.lacking, visitor };
        walk.through(SPANS.len() - 1, slots);
    }

    pub fn is_whole(&self) -> bool {
        self.lacking.is_empty()
    }

    pub fn fetch(&mut self) -> Result<()> {
        let positions = Vec::from_iter(self.lacking.drain());
        self.fetched.extend(positions.iter().map(|position| (*position, Vec::new())));
        let batches =
            Vec::from_iter(positions.iter().copied().filter(|position| position.0 == Table::SEGMENTS[0]));
        for record in self.reader.scan(&Scan::of(Keys::Slots(positions)))? {
            let key = record.key;
            let position = (key.table, key.owner, key.time.floor(SLOT));
            self.fetched.entry(position).or_default().push(Arc::new(Segment::read(&record)?));
        }
        for position @ (_, owner, start) in batches {
            let batches = self.fetched.entry(position).or_default();
            // A batch may have come since the slots were summed. No part of the answer may then use a rollup without it.
            if let Ok(slot) =
                self.slots.binary_search_by_key(&(owner, start), |slot| (slot.owner, slot.start))
            {
                self.slots[slot].amount = batches.iter().map(|batch| batch.signature).sum();
            }
            batches.sort_unstable_by_key(|batch| (batch.key.time, batch.contents.batch, batch.key.id));
            batches.dedup_by_key(|batch| batch.contents.batch);
        }
        Ok(())
    }
}

fn signature(slots: &[Sum]) -> i64 {
    slots.iter().fold(0, |sum, slot| sum.wrapping_add(slot.amount))
}

struct Walk<'a> {
    range: TimeRange,
    fetched: &'a HashMap<Position, Vec<Arc<Segment>>>,
    lacking: &'a mut HashSet<Position>,
    visitor: &'a mut dyn Visitor,
}

impl<'a> Walk<'a> {
    fn through(&mut self, level: usize, slots: &[Sum]) {
        let span = SPANS[level.max(1)];
        for slots in slots.chunk_by(|one, next| one.start.floor(span) == next.start.floor(span)) {
            let position = (Table::SEGMENTS[level], slots[0].owner, slots[0].start.floor(span));
            if level == 0 {
                self.get(position).into_iter().flatten().for_each(|batch| _ = self.visitor.visit(0, batch));
            } else if !self.is_served_by_rollup(level, position, slots) {
                self.through(level - 1, slots);
            }
        }
    }

    fn is_served_by_rollup(&mut self, level: usize, position: Position, slots: &[Sum]) -> bool {
        let below = |slot: &Sum| slot.start.floor(SPANS[level - 1]);
        let has_one_member = match level {
            1 => slots[0].count == 1,
            _ => below(&slots[0]) == below(&slots[slots.len() - 1]),
        };
        if has_one_member || !self.visitor.takes(level) {
            return false;
        }
        let Some(rollups) = self.get(position) else {
            // Where the rollup is unlikely to serve, the level below is fetched in the same round.
            let is_inside = slots.iter().all(|slot| slot.range.held_to(self.range) == slot.range);
            return is_inside && position.2.plus(SPANS[level]).plus(SLOT) < Timestamp::now();
        };
        let rollup = rollups.iter().find(|rollup| rollup.signature == signature(slots));
        rollup.is_some_and(|rollup| self.visitor.visit(level, rollup))
    }

    fn get(&mut self, position: Position) -> Option<&'a Vec<Arc<Segment>>> {
        let found = self.fetched.get(&position);
        self.lacking.extend(found.is_none().then_some(position));
        found
    }
}
