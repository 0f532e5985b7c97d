//! Which method created what fills the heap. It names none rather than guess: who allocates most is seldom who keeps most.
//!
//! As a recording ends, the JDK writes each sampled object that no collection has freed. That includes garbage, so a
//! sample counts only if a collection that could have freed it has run since it was allocated.

use jetlag_profile::{Collection, Extent, Sample, Timestamp, Track};

use crate::explain::blame::MethodCost;
use crate::explain::context::{ALLOC, Context};
use crate::memory::{JvmMemory, Proof, Rise};

/// Any program keeps an object or two.
const LEAST_SURVIVORS: u64 = 3;
/// Generational ZGC keeps a sampled object alive while it is young, which is for up to this many collections.
const ZGC_OLDEST_AGE: usize = 15;
/// For these causes, its major collection first makes every object old.
const ZGC_PROMOTES_ALL: [&str; 5] = [
    "Allocation Stall",
    "Diagnostic Command",
    "Heap Dump Initiated GC",
    "Heap Inspection Initiated GC",
    "System.gc()",
];

/// The largest group that explains the rise. It has no method if the recorder kept no stacks.
pub fn survivors(context: &Context, jvm: &JvmMemory, rise: &Rise) -> Option<MethodCost> {
    let blame = |track: Track, is_taken: &dyn Fn(&Sample) -> bool| {
        context
            .blame(track, |row| if context.jvm_of(row) == jvm.jvm && is_taken(row) { row.weight } else { 0 })
    };
    let allocators = blame(ALLOC, &|_| true);
    // Who allocated little cannot have filled the heap.
    let could_have = |cost: &MethodCost| {
        allocators.is_empty()
            || allocators.iter().any(|each| each.method == cost.method && each.weight >= rise.bytes() / 4)
    };
    let proofs = proofs(jvm, rise);
    let has_survived = |row: &Sample| {
        let first_written = proofs.iter().find(|(written, _)| *written >= row.time);
        first_written.is_some_and(|(_, born_before)| Some(row.time) < *born_before)
    };
    let mut survivors = blame(Track::Survivors, &has_survived).into_iter();
    survivors.find(|each| each.count >= LEAST_SURVIVORS && (each.method.is_none() || could_have(each)))
}

/// Each time that samples were written, in order, with the time before which they must have been allocated.
fn proofs(jvm: &JvmMemory, rise: &Rise) -> Vec<(Timestamp, Option<Timestamp>)> {
    let collections =
        Vec::from_iter(jvm.profile.runtime.collections.iter().filter(|each| each.jvm == jvm.jvm));
    let series = jvm.profile.track(Track::Survivors).filter(|series| series.source.jvm == jvm.jvm);
    let mut written = Vec::from_iter(series.map(|series| series.source.range.end));
    written.sort_unstable();
    let before = |end: Timestamp| &collections[..collections.partition_point(|each| each.time < end)];
    written.into_iter().map(|end| (end, born_before(before(end), rise.proof == Proof::Survived))).collect()
}

/// Where the old generation was not collected, surviving the young one is all that can be asked.
fn born_before(collections: &[&Collection], needs_whole_heap: bool) -> Option<Timestamp> {
    // One collection also finds alive all that was merely in use at that moment.
    let last_but_one = collections.iter().nth_back(1)?.time;
    let last_whole = collections.iter().rposition(|each| each.extent() > Extent::Young);
    let proof = if collections[0].collector.starts_with("ZGC ") {
        let major = last_whole?;
        let promotes_all = ZGC_PROMOTES_ALL.contains(&collections[major].cause.as_str());
        major.checked_sub(if promotes_all { 0 } else { ZGC_OLDEST_AGE })?
    } else if needs_whole_heap {
        last_whole?
    } else {
        return Some(last_but_one);
    };
    Some(collections[proof].time.min(last_but_one))
}
