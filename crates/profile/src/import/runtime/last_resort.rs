//! Finds the collections that a JVM makes just before it gives up and throws an `OutOfMemoryError`.
//!
//! The JDK's recorder has no event for that error. A store sums neighbouring collections, so they are found here.

use hashbrown::HashMap;

use crate::runtime::{Collection, Counter, Extent, Reading, Runtime};

const FOR_METASPACE: [&str; 2] = ["Metadata GC Clear Soft References", "Last ditch collection"];
const FOR_AN_ALLOCATION: [&str; 5] = [
    "Allocation Failure",
    "Ergonomics",
    "G1 Compaction Pause",
    "G1 Evacuation Pause",
    "G1 Humongous Allocation",
];

/// `runtime` is that of one chunk.
pub fn note(runtime: &mut Runtime) {
    let heaps = runtime.unattached_heaps.iter().map(|heap| ((heap.gc_id, heap.is_after), heap.used_bytes));
    let heaps: HashMap<(u64, bool), u64> = heaps.collect();
    let mut whole: Vec<&Collection> =
        runtime.collections.iter().filter(|each| each.extent() >= Extent::Concurrent).collect();
    whole.sort_by_key(|each| each.time);
    let mut left_before = None;
    for &Collection { jvm, gc_id, time, ref cause, .. } in whole {
        // With nothing allocated in between, the collection before did not make enough room.
        let is_second_try =
            heaps.get(&(gc_id, false)).zip(left_before).is_some_and(|(used, left)| used <= left);
        left_before = heaps.get(&(gc_id, true));
        let counter = if FOR_METASPACE.contains(&cause.as_str()) {
            Counter::METASPACE_LAST_RESORT
        } else if cause == "Allocation Stall"
            || (is_second_try && FOR_AN_ALLOCATION.contains(&cause.as_str()))
        {
            Counter::HEAP_LAST_RESORT
        } else {
            continue;
        };
        runtime.counters.entry(counter).or_default().push(Reading { jvm, time, value: 1.0 });
    }
}
