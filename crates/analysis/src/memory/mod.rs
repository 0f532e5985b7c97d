//! Allocation, collections, and one JVM's memory against its limits, and whether it was the heap or the rest that ran out.

pub(crate) mod allocation;
mod failure;
pub(crate) mod gc;
mod growth;
pub(crate) mod insights;
mod rise;
#[cfg(test)]
mod tests;
mod verdict;
mod wording;

use jetlag_profile::{
    Collection, Counter, Id, JvmFacts, JvmId, Kind, Profile, Query, Series, TimeRange, Timestamp, Track,
};

pub use self::failure::{Failure, USUAL_LOSS};
pub use self::rise::{LEAST_READINGS, Proof, Rise};
use crate::base::{Buckets, Needs};
use crate::request::{ChartOptions, Selection};
use crate::views::{Course, Memory, MemoryReading, OutOfMemoryErrors};

// Shares of a limit.
const NEAR: f64 = 0.9;
/// Some collectors give up with a part of the heap unused, and the last readings may be a second old.
const TIGHT: f64 = 0.7;
const STEEP: f64 = 0.25;

/// One JVM in one range.
#[derive(Clone, Copy)]
pub struct JvmMemory<'a> {
    pub profile: &'a Profile,
    pub jvm: JvmId,
    pub range: TimeRange,
    /// It ran unrecorded for a part of the range.
    pub has_gaps: bool,
}

impl<'a> JvmMemory<'a> {
    pub fn needs(chart: &ChartOptions) -> Needs {
        let query = Query { runtime: true, ..Query::kinds(&[Kind::Alloc]) };
        Needs::chart(query, &Selection::default(), chart.bucket_count())
    }

    pub fn all(profile: &'a Profile, range: TimeRange) -> impl Iterator<Item = Self> + Clone {
        (0..profile.jvms.len()).map(JvmId::from_index).map(move |jvm| Self {
            profile,
            jvm,
            range,
            has_gaps: false,
        })
    }

    pub fn memory(&self, chart: &ChartOptions) -> Memory {
        let buckets = Buckets::new(self.range, chart.bucket_count());
        let errors = ["heap", "metaspace", "threads", "other"].into_iter().filter_map(|resource| {
            let readings = self.readings(&Counter::out_of_memory(resource));
            let (first, last) = (readings.first()?.time, readings.last()?.time);
            Some(OutOfMemoryErrors { resource: resource.to_owned(), first, last })
        });
        let course = |counter: Counter| course(&self.readings(&counter), &buckets);
        Memory {
            heap_limit_bytes: self.facts().max_heap_bytes,
            container_limit_bytes: self
                .readings(&Counter::CONTAINER_MEMORY_LIMIT)
                .last()
                .map(|last| last.bytes),
            heap_after_gc: course(Counter::HEAP_AFTER_GC),
            heap_used: course(Counter::HEAP_USED),
            heap_committed: course(Counter::HEAP_COMMITTED),
            container: course(Counter::CONTAINER_MEMORY),
            errors: errors.collect(),
        }
    }

    pub(crate) fn facts(&self) -> &'a JvmFacts {
        &self.profile.jvms[self.jvm.index()].facts
    }

    pub(crate) fn has_agent(&self) -> bool {
        self.facts().agent.is_some()
    }

    pub(crate) fn records_collections(&self) -> bool {
        self.profile.runtime.records_collections || self.has(&Counter::HEAP_AFTER_GC)
    }

    fn recorded_until(&self) -> Timestamp {
        self.profile.jvms[self.jvm.index()].range().end.min(self.range.end)
    }

    fn collections(&self) -> Vec<&'a Collection> {
        let all = self.profile.runtime.collections.iter();
        all.filter(|each| each.jvm == self.jvm && self.range.contains(each.time)).collect()
    }

    pub(crate) fn has(&self, counter: &Counter) -> bool {
        !self.readings(counter).is_empty()
    }

    pub(crate) fn readings(&self, counter: &Counter) -> Vec<MemoryReading> {
        let all = self.profile.runtime.readings(counter).iter();
        let own = all.filter(|reading| reading.jvm == self.jvm && self.range.contains(reading.time));
        own.map(|reading| MemoryReading { time: reading.time, bytes: reading.value as u64 }).collect()
    }

    fn allocation(&self) -> impl Iterator<Item = &Series> {
        self.profile.track(Track::Kind(Kind::Alloc)).filter(|series| series.source.jvm == self.jvm)
    }

    fn allocated(&self, start: Timestamp, end: Timestamp) -> u64 {
        let rows = self.allocation().flat_map(|series| series.samples.iter());
        rows.filter_map(|row| Some(row.clipped(TimeRange { start, end })?.weight))
            .fold(0, u64::saturating_add)
    }

    fn heap_recorded_until(&self) -> Timestamp {
        let last_reading = self.readings(&Counter::HEAP_USED).last().map_or(Timestamp::MIN, |last| last.time);
        self.allocation().map(|series| series.source.range.end).fold(last_reading, Timestamp::max)
    }
}

fn course(readings: &[MemoryReading], buckets: &Buckets) -> Option<Course> {
    let stretches = readings.chunk_by(|one, next| buckets.of(one.time) == buckets.of(next.time));
    let points: Vec<MemoryReading> =
        stretches.filter_map(|stretch| stretch.iter().copied().max_by_key(|reading| reading.bytes)).collect();
    Some(Course {
        first_bytes: readings.first()?.bytes,
        last_bytes: readings.last()?.bytes,
        peak_bytes: points.iter().map(|point| point.bytes).max()?,
        points,
    })
}
