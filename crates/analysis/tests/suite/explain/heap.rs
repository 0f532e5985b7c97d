//! What `explain` says of a heap that grows.

use std::ops::Range;

use jetlag_analysis::views::{Finding, FindingKind};

use super::{explained, explained_in};
use crate::support::*;

const KEEP: &str = "com.acme.Cache.keep";
const DISCARD: &str = "com.acme.Page.discard";

/// The JVM has run for an hour. In each of 40 seconds one method keeps 2 MiB, another allocates 20, and a collection runs.
fn leaking(collector: impl Fn(i64) -> &'static str) -> Synthetic {
    let recording = Synthetic::new(3_600_000, 40_000).jvm(7, "com.acme.Main");
    recording.draw("3600000 main GCHeapConfiguration maxSize=512MiB").draw_each(0..40, |id| {
        let (second, name, used) = (3_600 + id, collector(id), 10 + 2 * id);
        format!(
            "{second}000 cache  ObjectAllocationSample {KEEP}    objectClass=[B weight=2MiB
             {second}000 web    ObjectAllocationSample {DISCARD} objectClass=[B weight=20MiB
             {second}500 'GC 0' GarbageCollection gcId={id} name='{name}'
             {second}600 'GC 0' GCHeapSummary     gcId={id} when='After GC' heapUsed={used}MiB"
        )
    })
}

/// With the samples of old objects that each method allocated in these seconds. They are written at the end.
fn with_survivors(recording: Synthetic, kept: Range<i64>, discarded: Range<i64>) -> Synthetic {
    let survivor = |thread: &str, stack: &str, second: i64| {
        format!("3639900 {thread} OldObjectSample {stack} allocationTime={}000", 3_600 + second)
    };
    recording
        .draw_each(kept, |second| survivor("cache", KEEP, second))
        .draw_each(discarded, |second| survivor("web", DISCARD, second))
}

fn growth(recording: Synthetic, selection: &str) -> Finding {
    let view = explained_in(&recording.analyzer(), selection);
    let found = view.findings.iter().find(|finding| finding.kind == FindingKind::HeapGrowth);
    found.unwrap_or_else(|| panic!("{view:#?}")).clone()
}

#[test]
fn only_samples_that_a_collection_could_have_freed_name_the_leak() {
    let method = |collector: &dyn Fn(i64) -> &'static str, kept, discarded| {
        growth(with_survivors(leaking(collector), kept, discarded), "").method
    };
    let zgc = |second| if second % 10 == 5 { "ZGC Major" } else { "ZGC Minor" };
    assert_eq!(method(&zgc, 0..4, 21..40).as_deref(), Some(KEEP));
    assert_eq!(method(&zgc, 30..34, 21..40), None);
    assert_eq!(method(&|_| "ZGC Minor", 0..4, 0..40), None);

    let serial = |second| if second == 30 { "SerialOld" } else { "DefNew" };
    assert_eq!(method(&serial, 0..4, 31..40).as_deref(), Some(KEEP));
    assert_eq!(method(&|_| "G1New", 0..3, 39..40).as_deref(), Some(KEEP));
    assert_eq!(method(&|_| "Shenandoah", 0..0, 0..0), None, "the method that allocates most is no suspect");
}

#[test]
fn no_filter_moves_the_blame() {
    for selection in ["thread=^web$", &format!("contains={DISCARD}")] {
        let recording = with_survivors(leaking(|_| "G1New"), 0..9, 0..4);
        assert_eq!(growth(recording, selection).method.as_deref(), Some(KEEP));
    }
}

#[test]
fn only_what_survived_a_collection_of_the_whole_heap_is_extrapolated() {
    let [full, young] = ["G1Full", "G1New"].map(|collector| growth(leaking(|_| collector), "").detail);
    assert!(full.contains("2 MiB a second. At that rate the heap is full in 212 s."), "{full}");
    assert!(!young.contains("full in"), "{young}");
}

#[test]
fn a_leak_that_starts_late_is_no_all_clear() {
    let recording = Synthetic::new(0, 40_000).jvm(7, "com.acme.Main");
    let view = explained(recording.draw("0 main GCHeapConfiguration maxSize=512MiB").draw_each(
        0..40i64,
        |second| {
            let used = 10 + 15 * (second - 25).max(0);
            format!("{second}000 'GC 0' GCHeapSummary gcId={second} when='After GC' heapUsed={used}MiB")
        },
    ));
    let unchecked = view.unchecked.iter().find(|each| each.kind == FindingKind::HeapGrowth);
    assert!(unchecked.is_some_and(|each| each.reason.contains("towards the end")), "{view:#?}");
}
