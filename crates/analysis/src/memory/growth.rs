//! How much of a container's growth its heap accounts for.
//!
//! The heap's use rises and falls with each collection, and the pages that it has touched stay. So it is measured from
//! peak to peak, beginning with the first collection. Before that, it cannot have grown by more than was allocated.

use jetlag_profile::{Counter, Timestamp};

use super::JvmMemory;
use crate::views::{Memory, MemoryPlace, MemoryReading};

/// Of the container's limit. Less is the usual to and fro.
const LEAST_SHARE: f64 = 0.1;

pub struct Growth {
    pub since: Timestamp,
    pub container_bytes: u64,
    pub heap_bytes: u64,
    /// The part of `container_bytes` that came after the JVM last told of its heap.
    pub unseen_bytes: u64,
}

impl Growth {
    /// None when the container did not grow.
    pub fn of(case: &JvmMemory, memory: &Memory) -> Option<Self> {
        let container = case.readings(&Counter::CONTAINER_MEMORY);
        let (first, peak) = (container.first()?, highest(&container)?);
        let limit = memory.container_limit_bytes.unwrap_or(peak);
        let top = if case.unexplained_end().is_some_and(|end| end.is_oom_kill) { limit } else { peak };
        let until =
            |time: Timestamp| &container[..container.partition_point(|reading| reading.time <= time).max(1)];
        let unseen_bytes = top.saturating_sub(highest(until(case.heap_recorded_until()))?);
        let from = |start: &MemoryReading, heap_bytes: u64| {
            let container_bytes = top.saturating_sub(start.bytes);
            let growth = Self { since: start.time, container_bytes, heap_bytes, unseen_bytes };
            (container_bytes as f64 >= limit as f64 * LEAST_SHARE).then_some(growth)
        };
        let heap_limit = memory.heap_limit_bytes.unwrap_or(u64::MAX);
        let collected = case.readings(&Counter::HEAP_AFTER_GC).first().map(|reading| reading.time);
        let since_collection =
            collected.and_then(|time| from(until(time).last()?, heap_growth(case, time, heap_limit)?));
        since_collection.or_else(|| {
            let allocated = case.allocated(first.time, collected.unwrap_or(case.range.end));
            from(first, allocated.min(heap_limit))
        })
    }

    pub fn place(&self, memory: &Memory) -> Option<MemoryPlace> {
        let in_use = memory.heap_used.as_ref().map_or(0, |used| used.peak_bytes);
        let room = memory.heap_limit_bytes.unwrap_or(u64::MAX).saturating_sub(in_use);
        let is_most = |bytes: u64| bytes >= self.container_bytes / 2;
        if is_most(self.heap_bytes) {
            Some(MemoryPlace::Heap)
        } else if is_most(self.heap_bytes.saturating_add(self.unseen_bytes.min(room))) {
            None
        } else {
            Some(MemoryPlace::OutsideHeap)
        }
    }
}

fn heap_growth(case: &JvmMemory, since: Timestamp, heap_limit: u64) -> Option<u64> {
    let rise = |readings: &[MemoryReading], end: u64| {
        let before = highest(&readings[..readings.partition_point(|reading| reading.time <= since)])?;
        Some(highest(readings)?.max(end).saturating_sub(before))
    };
    let used = case.readings(&Counter::HEAP_USED);
    let last = used.last()?;
    let at_end = last.bytes.saturating_add(case.allocated(last.time, case.range.end));
    rise(&used, at_end.min(heap_limit)).max(rise(&case.readings(&Counter::HEAP_COMMITTED), 0))
}

fn highest(readings: &[MemoryReading]) -> Option<u64> {
    readings.iter().map(|reading| reading.bytes).max()
}
