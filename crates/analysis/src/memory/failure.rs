//! Whether a JVM ran out of memory: by the kernel's word, the agent's, its exit status, or its last readings.

use jetlag_profile::{Counter, Extent, JvmEnd, Nanos};

use super::growth::Growth;
use super::rise::Rise;
use super::wording::{
    HEAP_TOO_LARGE, IN_METASPACE, IN_THE_HEAP, OUTSIDE_THE_HEAP, READ_THE_LOG, grown, heap_left, verdict,
};
use super::{JvmMemory, NEAR, STEEP, TIGHT};
use crate::format::{bytes, share};
use crate::views::MemoryPlace::{Heap, OutsideHeap};
use crate::views::{Memory, MemoryTrouble as Trouble, MemoryVerdict};

/// The recorders flush each second, and the collector sees a death within another.
pub const USUAL_LOSS: Nanos = Nanos::SECOND.times(3);
/// What HotSpot exits with under `-XX:+ExitOnOutOfMemoryError`, before any agent hears of the error.
const OUT_OF_MEMORY_STATUS: i32 = 3;

pub struct Failure {
    pub verdict: MemoryVerdict,
    /// False when it is inferred.
    pub is_certain: bool,
}

impl JvmMemory<'_> {
    pub(crate) fn failure(&self, memory: &Memory) -> Option<Failure> {
        let end = self.unexplained_end();
        let certain = |verdict| Some(Failure { verdict, is_certain: true });
        if end.is_some_and(|end| end.is_oom_kill) {
            return certain(killed(memory, Growth::of(self, memory).as_ref()));
        }
        if let Some(error) = memory.errors.first() {
            let how = "The JVM threw it, and the kernel killed nothing.";
            return certain(self.thrown(memory, "OutOfMemoryError", Some(&error.resource), how));
        }
        let resource = end.and_then(|_| self.short_at_the_end(memory));
        let has_its_status = end.is_some_and(|end| end.exit_status == Some(OUT_OF_MEMORY_STATUS));
        let by_status = "The JVM ended with status 3, as `-XX:+ExitOnOutOfMemoryError` makes it.";
        if has_its_status && self.facts().option("-XX:+ExitOnOutOfMemoryError").is_some() {
            return certain(self.thrown(memory, "OutOfMemoryError", resource, by_status));
        }
        // When JDK 8 or 11 dies, all of its recorder's chunk is lost, and its options with it.
        let (resource, how) = if has_its_status && self.facts().options.is_none() && self.has_agent() {
            (resource, by_status)
        } else if resource.is_some() {
            (resource, "The JVM ended just as it ran out of room. The error itself was not recorded.")
        } else if !self.has_agent()
            && self.has(&Counter::HEAP_LAST_RESORT)
            && self.is_heap_nearly_full(memory)
        {
            (
                Some("heap"),
                "The JVM made the collections that come before the error, which only Jetlag's agent sees.",
            )
        } else {
            return None;
        };
        Some(Failure {
            verdict: self.thrown(memory, "Probably an OutOfMemoryError", resource, how),
            is_certain: false,
        })
    }

    /// Its end in the range, unless that was a success or was asked for.
    pub(crate) fn unexplained_end(&self) -> Option<JvmEnd> {
        self.profile.runtime.end_of(self.jvm, self.range).filter(|end| !end.is_ordinary())
    }

    /// What it was running out of in its last recorded seconds, or would have in those that were lost.
    fn short_at_the_end(&self, memory: &Memory) -> Option<&'static str> {
        let since = self.recorded_until().minus(USUAL_LOSS);
        let is_recent =
            |counter: Counter| self.readings(&counter).last().is_some_and(|last| last.time >= since);
        if is_recent(Counter::METASPACE_LAST_RESORT) {
            return Some("metaspace");
        }
        (is_recent(Counter::HEAP_LAST_RESORT) || self.is_heap_about_to_fill(memory)).then_some("heap")
    }

    fn is_heap_about_to_fill(&self, memory: &Memory) -> bool {
        let (Some(left), Some(limit)) = (&memory.heap_after_gc, memory.heap_limit_bytes) else {
            return false;
        };
        let unseen = Rise::of(self).map_or(0.0, |rise| {
            // Had the rise gone on for longer than this, another collection would have come.
            let usual_gap = rise.span.0 / (self.readings(&Counter::HEAP_AFTER_GC).len() as u64 - 1);
            let quiet = self.recorded_until().since(rise.since.plus(rise.span)).0;
            rise.bytes_a_second() * (quiet.min(usual_gap) + USUAL_LOSS.0) as f64 / 1e9
        });
        let last_full = self.collections().last().filter(|each| each.extent() == Extent::Full).copied();
        share(left.last_bytes.saturating_add(unseen as u64), limit) >= NEAR
            || last_full
                .and_then(|each| each.heap_after_bytes)
                .is_some_and(|left| share(left, limit) >= TIGHT)
    }

    /// Without a resource, only the exit status tells of it.
    fn thrown(&self, memory: &Memory, title: &str, resource: Option<&str>, how: &str) -> MemoryVerdict {
        let of_heap = |amount: u64| share(amount, memory.heap_limit_bytes.unwrap_or(0));
        let is_full = self.is_heap_about_to_fill(memory)
            || memory.heap_after_gc.as_ref().is_some_and(|left| {
                of_heap(left.peak_bytes) >= TIGHT || of_heap(left.peak_bytes - left.first_bytes) >= STEEP
            });
        let (what, place, next_check) = match resource {
            Some("heap") | None if is_full => ("the heap was full", Some(Heap), IN_THE_HEAP),
            Some("heap") if memory.heap_after_gc.is_none() => {
                ("the heap had no room", Some(Heap), IN_THE_HEAP)
            }
            Some("heap") => ("the heap had no room for a sudden demand", Some(Heap), IN_THE_HEAP),
            Some("metaspace") => ("metaspace was full", Some(OutsideHeap), IN_METASPACE),
            Some("threads") => (
                "no thread could be started",
                Some(OutsideHeap),
                "See on the Threads page which pool grows, and check the Pod's limit on processes.",
            ),
            _ => ("the heap was not seen to be full", None, READ_THE_LOG),
        };
        let explanation = format!("{how} {}", heap_left(memory));
        verdict(Trouble::OutOfMemoryError, place, [&format!("{title}: {what}"), &explanation, next_check])
    }
}

fn killed(memory: &Memory, growth: Option<&Growth>) -> MemoryVerdict {
    let place = growth.and_then(|growth| growth.place(memory));
    let limits = match memory.heap_limit_bytes.zip(memory.container_limit_bytes) {
        Some((heap, container)) => {
            format!("The heap's limit is {}, and the container's {}.", bytes(heap), bytes(container))
        }
        None => String::new(),
    };
    let (what, seen, next_check) = match (growth, place) {
        (Some(growth), Some(Heap)) => ("the heap outgrew the container", grown(growth), HEAP_TOO_LARGE),
        (Some(growth), Some(OutsideHeap)) => {
            ("memory grew outside the heap", grown(growth), OUTSIDE_THE_HEAP)
        }
        (Some(growth), None) => (
            "its container ran out of memory",
            format!(
                "The last {} came after the JVM last told of its heap, so they may be in it or outside it.",
                bytes(growth.unseen_bytes)
            ),
            "The timeline shows what the threads did last. If the end is not missing, look for one large array or buffer.",
        ),
        (None, _) if memory.container.is_some() => (
            "its container ran out of memory",
            format!("The container was near its limit throughout this range. {}", heap_left(memory)),
            "Widen the range to see what grew. If nothing did, raise the container's limit, or lower the heap's.",
        ),
        (None, _) => (
            "its container ran out of memory",
            "The JVM was not being profiled in this range, so nothing shows where the memory went.".into(),
            "See its status for the reason. If it dies young, shorten `jetlag.dev/startup-delay`.",
        ),
    };
    verdict(
        Trouble::OomKill,
        place,
        [&format!("Killed by the kernel: {what}"), &format!("{seen} {limits}"), next_check],
    )
}
