//! Whether what survives collections keeps rising.
//!
//! It is judged by the floor: the least that the heap ever holds again. Garbage that a later collection frees does not
//! lift that, and nor does what was allocated during a concurrent collection.

use jetlag_profile::{Collection, Counter, Extent, Id, Nanos, Timestamp};

use super::JvmMemory;
use crate::format::{bytes, duration};
use crate::views::MemoryReading;

/// Two show a change, and no trend.
pub const LEAST_READINGS: usize = 3;
const LEAST_BYTES: u64 = 16 << 20;
/// Of what was alive at first.
const LEAST_SHARE: f64 = 0.1;
/// A rise that takes longer to fill the heap is none.
const LONGEST_SECONDS: f64 = 7.0 * 86_400.0;
/// G1 frees what it has marked in up to eight mixed collections (`G1MixedGCCountTarget`), after one that prepares them.
const COLLECTIONS_AFTER_MARKING: u64 = 9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proof {
    /// At least half of the rise has survived a collection of the whole heap.
    Survived,
    /// It may be garbage in the old generation, but it comes as steadily as a leak's objects do.
    Steady,
    /// The same, but it came in bursts, as when short-lived objects overflow the young generation.
    None,
}

#[derive(Clone, Copy, Debug)]
pub struct Rise {
    pub since: Timestamp,
    pub span: Nanos,
    pub from_bytes: u64,
    pub to_bytes: u64,
    pub proof: Proof,
}

impl Rise {
    pub fn of(case: &JvmMemory) -> Option<Self> {
        let readings = case.readings(&Counter::HEAP_AFTER_GC);
        let rise = Self::in_readings(&readings, last_of_whole_heap(&case.collections()))?;
        let jvm = &case.profile.jvms[case.jvm.index()];
        // A heap that stopped needing collections early on has stopped growing.
        let silence = case.range.held_to(jvm.range()).end.since(rise.since.plus(rise.span));
        let lasts =
            rise.span.times(5) >= case.range.covered_by(&jvm.recorded) && silence <= rise.span.times(2);
        let is_slow = jvm.facts.max_heap_bytes.is_some_and(|limit| rise.seconds_to(limit) > LONGEST_SECONDS);
        (lasts && !is_slow).then_some(rise)
    }

    /// From `cleared` on, the readings hold no garbage that is older than a collection of the whole heap.
    fn in_readings(readings: &[MemoryReading], cleared: Option<Timestamp>) -> Option<Self> {
        let floor = Floor::of(readings).filter(|_| readings.len() >= LEAST_READINGS)?;
        let (since, from_bytes, to_bytes) = (readings[0].time, floor.0[0].bytes, readings.last()?.bytes);
        let (growth, least) =
            (to_bytes - from_bytes, LEAST_BYTES.max((LEAST_SHARE * from_bytes as f64) as u64));
        let is_one_jump = floor.0.windows(2).any(|pair| pair[1].bytes - pair[0].bytes > growth / 4 * 3);
        if growth < least || is_one_jump || floor.rising_parts(3) < 3 {
            return None;
        }
        let (before, after) =
            readings.split_at(cleared.map_or(0, |time| readings.partition_point(|each| each.time < time)));
        let survived = cleared.and(after.iter().map(|each| each.bytes).min());
        let proof = if survived.is_some_and(|left| left - from_bytes >= growth / 2) {
            Proof::Survived
        } else if before.iter().any(|each| each.bytes.saturating_add(least) > to_bytes) {
            // The heap has held about as much before, and it was garbage.
            return None;
        } else if floor.rising_parts(8) >= 6 {
            Proof::Steady
        } else {
            Proof::None
        };
        Some(Self { since, span: readings.last()?.time.since(since), from_bytes, to_bytes, proof })
    }

    pub fn bytes(&self) -> u64 {
        self.to_bytes - self.from_bytes
    }

    pub fn bytes_a_second(&self) -> f64 {
        self.bytes() as f64 / (self.span.0 as f64 / 1e9)
    }

    pub fn seconds_to(&self, limit: u64) -> f64 {
        limit.saturating_sub(self.to_bytes) as f64 / self.bytes_a_second()
    }

    pub fn sentence(&self) -> String {
        format!(
            "What survives collections rose from {} to {} in {}, or {} a second.",
            bytes(self.from_bytes),
            bytes(self.to_bytes),
            duration(self.span.0),
            bytes(self.bytes_a_second() as u64)
        )
    }
}

/// The start of the last collection that has freed the old generation's garbage.
fn last_of_whole_heap(collections: &[&Collection]) -> Option<Timestamp> {
    let mut later = 0u64;
    let last = collections.iter().rev().find(|each| {
        let is_done = later >= COLLECTIONS_AFTER_MARKING;
        later = later.saturating_add(each.count);
        each.extent() >= Extent::Concurrent || (each.extent() == Extent::Marking && is_done)
    });
    last.map(|each| each.time)
}

/// The readings that no later one is clearly below, from the time of the first. Straight lines join them.
struct Floor(Vec<MemoryReading>);

impl Floor {
    fn of(readings: &[MemoryReading]) -> Option<Self> {
        let mut points = vec![*readings.last()?];
        for reading in readings.iter().rev().skip(1) {
            // A level heap wavers a little. Without those readings, the line would climb through all of that time.
            let floor = points.last()?.bytes;
            let is_on_floor = reading.bytes <= floor.saturating_add(floor / 100);
            points
                .extend(is_on_floor.then_some(MemoryReading { bytes: reading.bytes.min(floor), ..*reading }));
        }
        points.push(MemoryReading { time: readings[0].time, ..*points.last()? });
        points.reverse();
        Some(Self(points))
    }

    fn at(&self, time: Timestamp) -> f64 {
        let next = self.0.partition_point(|point| point.time <= time).max(1);
        let low = self.0[next - 1];
        let climbed = self.0.get(next).map_or(0.0, |high| {
            (high.bytes - low.bytes) as f64 * time.since(low.time).0 as f64
                / high.time.since(low.time).0 as f64
        });
        low.bytes as f64 + climbed
    }

    /// In how many of `parts` equal times it rises by at least a quarter of an equal share.
    fn rising_parts(&self, parts: u64) -> usize {
        let (first, last) = (self.0[0], self.0[self.0.len() - 1]);
        let level = |part: u64| self.at(first.time.plus(Nanos(last.time.since(first.time).0 / parts * part)));
        let least = (last.bytes - first.bytes) as f64 / (4 * parts) as f64;
        (0..parts).filter(|part| level(part + 1) - level(*part) >= least).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A reading each second. The one at `cleared` is of the last collection of the whole heap.
    fn proof(mebibytes: &[u64], cleared: Option<u64>) -> Option<Proof> {
        let time = |second: u64| Timestamp(0).plus(Nanos::SECOND.times(second));
        let readings = (0..)
            .zip(mebibytes)
            .map(|(second, used)| MemoryReading { time: time(second), bytes: used << 20 });
        Rise::in_readings(&Vec::from_iter(readings), cleared.map(time)).map(|rise| rise.proof)
    }

    #[test]
    fn only_a_floor_that_keeps_rising_is_growth() {
        assert_eq!(proof(&[10, 30, 50], Some(2)), Some(Proof::Survived));
        assert_eq!(proof(&[10, 60, 30, 80, 50, 100, 70, 120, 90, 140], Some(8)), Some(Proof::Survived));
        assert_eq!(proof(&[10, 40, 70, 10, 40, 70, 10, 40, 70, 100], Some(6)), None, "a sawtooth");
        assert_eq!(proof(&[130, 40, 60, 80, 100, 120, 135], Some(1)), None, "one long tooth");
        assert_eq!(
            proof(&[10, 50, 90, 100, 100, 101, 100, 101, 101, 101], None),
            None,
            "a cache that has filled"
        );
        let level = [200, 600, 902, 903, 901, 902, 903, 902, 901, 903, 902, 900];
        assert_eq!(proof(&level, Some(11)), None, "one whose last reading is its lowest");
        assert_eq!(proof(&[10, 60, 90, 120, 50, 55], Some(4)), None, "one that filled among garbage");
        assert_eq!(proof(&[2, 4, 6, 8, 10], None), None, "too little");
    }

    #[test]
    fn what_was_allocated_during_a_concurrent_collection_hides_no_growth() {
        assert_eq!(proof(&[216, 216, 318, 256, 286], Some(2)), Some(Proof::Survived));
    }

    #[test]
    fn young_collections_prove_nothing_and_bursts_suggest_nothing() {
        assert_eq!(proof(&[10, 20, 30, 40, 50], None), Some(Proof::Steady));
        let bursts = [5, 11, 17, 17, 17, 17, 17, 17, 23, 29, 29, 29, 29, 29, 29, 35, 41];
        assert_eq!(proof(&bursts, None), Some(Proof::None));
        assert_eq!(proof(&bursts, Some(16)), Some(Proof::Survived));
    }
}
