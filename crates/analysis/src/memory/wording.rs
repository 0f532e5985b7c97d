//! The sentences that verdicts share.

use super::growth::Growth;
use crate::format::bytes;
use crate::views::{Course, Memory, MemoryPlace, MemoryTrouble as Trouble, MemoryVerdict};

pub const IN_THE_HEAP: &str = "See what was allocated. To see what holds on to it, take a heap dump: \
                           `-XX:+HeapDumpOnOutOfMemoryError`, with `-XX:HeapDumpPath` on a volume.";
pub const HEAP_TOO_LARGE: &str = "Keep the heap's limit near 70% of the container's (`-XX:MaxRAMPercentage`), or raise the \
                              container's. If the heap after GC keeps rising, see what was allocated.";
pub const OUTSIDE_THE_HEAP: &str = "Suspect direct buffers, threads, metaspace, native libraries, other processes and \
                                files in memory. `-XX:NativeMemoryTracking=summary` tells the JVM's part of them. \
                                Allocation samples cover only the heap.";
pub const IN_METASPACE: &str =
    "Look for classes that are generated or loaded again and again, or raise `-XX:MaxMetaspaceSize`.";
pub const READ_THE_LOG: &str =
    "Read the JVM's log. For a Pod that has restarted, use `kubectl logs --previous`.";

pub fn verdict(
    trouble: Trouble,
    place: Option<MemoryPlace>,
    [title, explanation, next_check]: [&str; 3],
) -> MemoryVerdict {
    MemoryVerdict {
        trouble,
        place,
        title: title.into(),
        explanation: explanation.trim().into(),
        next_check: next_check.into(),
    }
}

pub fn grown(growth: &Growth) -> String {
    let heap = if growth.heap_bytes == 0 {
        "none".into()
    } else {
        bytes(growth.heap_bytes.min(growth.container_bytes))
    };
    let container = bytes(growth.container_bytes);
    format!(
        "From {:.0}, the container grew by {container}, of which the heap accounts for {heap}.",
        growth.since
    )
}

pub fn heap_left(memory: &Memory) -> String {
    peak("After a collection, the heap held", &memory.heap_after_gc, memory.heap_limit_bytes)
}

pub fn peak(lead: &str, course: &Option<Course>, limit: Option<u64>) -> String {
    let limit = limit.map(|limit| format!(" of its {}", bytes(limit))).unwrap_or_default();
    course
        .as_ref()
        .map(|course| format!("{lead} up to {}{limit}.", bytes(course.peak_bytes)))
        .unwrap_or_default()
}
