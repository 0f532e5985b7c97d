//! What the readings come to. It is an all-clear only where they cover the claim.

use jetlag_profile::{Counter, Extent};

use super::growth::Growth;
use super::rise::{Proof, Rise};
use super::wording::{
    HEAP_TOO_LARGE, IN_METASPACE, IN_THE_HEAP, OUTSIDE_THE_HEAP, READ_THE_LOG, grown, heap_left, peak,
    verdict,
};
use super::{JvmMemory, NEAR, STEEP, TIGHT};
use crate::format::{bytes, share};
use crate::views::MemoryPlace::{Heap, OutsideHeap};
use crate::views::{Course, Memory, MemoryTrouble as Trouble, MemoryVerdict};

impl JvmMemory<'_> {
    pub fn verdict(&self, memory: &Memory) -> MemoryVerdict {
        let container = peak("The container used", &memory.container, memory.container_limit_bytes);
        let levels = format!("{} {container}", heap_left(memory));
        let levels = levels.trim();
        (self.failure(memory).map(|failure| failure.verdict))
            .or_else(|| self.warning(memory, levels))
            .or_else(|| self.doubt(memory, levels))
            .unwrap_or_else(|| all_clear(memory, levels))
    }

    /// Serial and Parallel keep a part of the heap for young objects, so they are full sooner.
    pub(crate) fn is_heap_nearly_full(&self, memory: &Memory) -> bool {
        let full = self.collections().into_iter().filter(|each| each.extent() == Extent::Full);
        let most_left = full.filter_map(|each| each.heap_after_bytes).max().unwrap_or(0);
        is_near(&memory.heap_after_gc, memory.heap_limit_bytes)
            || share(most_left, memory.heap_limit_bytes.unwrap_or(0)) >= TIGHT
    }

    fn warning(&self, memory: &Memory, levels: &str) -> Option<MemoryVerdict> {
        let (growth, limit) = (Growth::of(self, memory), memory.container_limit_bytes);
        let place = growth.as_ref().and_then(|growth| growth.place(memory));
        let is_steep =
            growth.as_ref().is_some_and(|growth| share(growth.container_bytes, limit.unwrap_or(0)) >= STEEP);
        let with_growth = format!("{levels} {}", growth.as_ref().map(grown).unwrap_or_default());
        let ran_out =
            format!("The JVM made the collections that come before an `OutOfMemoryError`. {levels}");
        Some(if self.is_heap_nearly_full(memory) {
            verdict(Trouble::NearLimit, Some(Heap), ["The heap is nearly full", levels, IN_THE_HEAP])
        } else if self.has(&Counter::HEAP_LAST_RESORT) {
            verdict(Trouble::NearLimit, Some(Heap), ["The heap ran out of room", &ran_out, IN_THE_HEAP])
        } else if self.has(&Counter::METASPACE_LAST_RESORT) {
            verdict(
                Trouble::NearLimit,
                Some(OutsideHeap),
                ["Metaspace ran out of room", &ran_out, IN_METASPACE],
            )
        } else if is_near(&memory.container, limit) {
            let next_check = if place == Some(OutsideHeap) { OUTSIDE_THE_HEAP } else { HEAP_TOO_LARGE };
            verdict(
                Trouble::NearLimit,
                place,
                ["The container is near its memory limit", &with_growth, next_check],
            )
        } else if is_steep && place == Some(OutsideHeap) {
            verdict(
                Trouble::Growing,
                place,
                ["Memory grows outside the heap", &with_growth, OUTSIDE_THE_HEAP],
            )
        } else {
            let explanation = format!("{} {levels}", self.heap_rise(memory)?);
            verdict(Trouble::Growing, Some(Heap), ["The heap grows", &explanation, IN_THE_HEAP])
        })
    }

    fn heap_rise(&self, memory: &Memory) -> Option<String> {
        let is_steep = |rise: &Rise| share(rise.bytes(), memory.heap_limit_bytes.unwrap_or(0)) >= STEEP;
        if let Some(rise) = Rise::of(self).filter(|rise| rise.proof != Proof::None || is_steep(rise)) {
            let caveat = "Most of it has not met a collection of the whole heap, so it may be garbage.";
            return Some(format!(
                "{} {}",
                rise.sentence(),
                if rise.proof == Proof::Survived { "" } else { caveat }
            ));
        }
        Some(format!("What survives collections rose by {} towards the end.", bytes(self.late_rise_bytes()?)))
    }

    /// A steep rise in the second half of the readings, which is too short to show a trend.
    pub(crate) fn late_rise_bytes(&self) -> Option<u64> {
        let readings = self.readings(&Counter::HEAP_AFTER_GC);
        let (first, last) = (readings.first()?, readings.last()?);
        let earlier =
            readings.iter().filter(|each| each.time.since(first.time) <= last.time.since(each.time));
        let rise = last.bytes.saturating_sub(earlier.map(|each| each.bytes).max()?);
        (share(rise, self.facts().max_heap_bytes?) >= STEEP).then_some(rise)
    }

    /// What could not be checked.
    fn doubt(&self, memory: &Memory, levels: &str) -> Option<MemoryVerdict> {
        let unchecked = |title: &str, why: &str, next_check: &str| {
            Some(verdict(Trouble::Unchecked, None, [title, &format!("{why} {levels}"), next_check]))
        };
        if levels.is_empty() {
            let why = "The JVM was not being profiled in this range, or made no collection.";
            let words = ["No readings of its memory", why, "See its status, or widen the range."];
            Some(verdict(Trouble::NotRecorded, None, words))
        } else if let Some(end) = self.unexplained_end() {
            let how = end
                .exit_status
                .map_or("in a way that is not known".into(), |status| format!("with status {status}"));
            let why = format!(
                "It ended {how}. One large allocation, or an error outside the heap, leaves no reading."
            );
            unchecked("Whether memory ended the JVM could not be checked", &why, READ_THE_LOG)
        } else if memory.heap_limit_bytes.is_none() || !self.records_collections() {
            let why = "The recording lacks the heap's limit or its collections.";
            unchecked("The heap could not be checked", why, "Record with `jetlag record` or the collector.")
        } else if self.has_gaps {
            let why = "Data is missing for a part of its time in this range.";
            unchecked(
                "Memory could not be checked throughout",
                why,
                "See its status, or choose a range without the gap.",
            )
        } else if Rise::of(self).is_some() {
            let why = "The old generation grew in bursts and was not collected, so it may hold only garbage.";
            unchecked("Whether the heap grows could not be checked", why, "Widen the range.")
        } else {
            None
        }
    }
}

fn all_clear(memory: &Memory, levels: &str) -> MemoryVerdict {
    let (title, caveat) = match memory.container.as_ref().and(memory.container_limit_bytes) {
        Some(_) => ("Memory stayed within its limits", ""),
        None => (
            "The heap stayed within its limit",
            "Memory outside the heap was not checked, since no limit of a container is known.",
        ),
    };
    verdict(Trouble::Clear, None, [title, &format!("{levels} {caveat}"), "For a slow leak, widen the range."])
}

fn is_near(course: &Option<Course>, limit: Option<u64>) -> bool {
    course.as_ref().is_some_and(|course| share(course.peak_bytes, limit.unwrap_or(0)) >= NEAR)
}
