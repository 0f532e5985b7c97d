//! What `explain` says of a heap that grows, and of the errors that a JVM creates.

use jetlag_analysis::explain;
use jetlag_analysis::request::Selection;
use jetlag_analysis::views::{Explanation, Finding, FindingKind};

use crate::record::target::{newest_jdk, some_jdks};
use crate::support::Extra::{Class, Instant, Number, Text};
use crate::support::*;

const KEEP: &str = "com.acme.Cache.keep";
const DISCARD: &str = "com.acme.Page.discard";

/// The JVM has run for an hour. In each of 40 seconds one method keeps 2 MiB, another allocates 20, and a collection runs.
fn leaking(collector: impl Fn(i64) -> &'static str) -> Synthetic {
    let hour = 3_600_000;
    let recording = Synthetic::new(hour, 40_000).jvm(7, "com.acme.Main");
    let recording =
        recording.event("jdk.GCHeapConfiguration", hour, "main", "", &[Number("maxSize", 512 << 20)]);
    (0..40).fold(recording, |recording, second| {
        let (millis, id) = (hour + second * 1_000, Number("gcId", second));
        let allocated = |bytes: i64| [Class("objectClass", "[B"), Number("weight", bytes)];
        let heap = [id, Text("when", "After GC"), Number("heapUsed", (10 + 2 * second) << 20)];
        (recording.event("jdk.ObjectAllocationSample", millis, "cache", KEEP, &allocated(2 << 20)))
            .event("jdk.ObjectAllocationSample", millis, "web", DISCARD, &allocated(20 << 20))
            .event("jdk.GarbageCollection", millis + 500, "GC 0", "", &[id, Text("name", collector(second))])
            .event("jdk.GCHeapSummary", millis + 600, "GC 0", "", &heap)
    })
}

/// Written at the end, and allocated in these seconds.
fn sampled(recording: Synthetic, stack: &str, seconds: std::ops::Range<i64>) -> Synthetic {
    let thread = if stack == KEEP { "cache" } else { "web" };
    seconds.fold(recording, |recording, second| {
        let born = [Instant("allocationTime", 3_600_000 + second * 1_000)];
        recording.event("jdk.OldObjectSample", 3_639_900, thread, stack, &born)
    })
}

fn growth(recording: Synthetic, selection: &Selection) -> Finding {
    let view: Explanation = explain(&recording.analyzer(), selection).unwrap();
    let found = view.findings.iter().find(|finding| finding.kind == FindingKind::HeapGrowth);
    found.unwrap_or_else(|| panic!("{view:#?}")).clone()
}

#[test]
fn only_samples_that_a_collection_could_have_freed_name_the_leak() {
    let method = |collector: &dyn Fn(i64) -> &'static str, kept, discarded| {
        let recording = sampled(sampled(leaking(collector), KEEP, kept), DISCARD, discarded);
        growth(recording, &Selection::default()).method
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
    let selections = [
        Selection { thread: Some("^web$".into()), ..Selection::default() },
        Selection { contains: vec![DISCARD.into()], ..Selection::default() },
    ];
    for selection in selections {
        let recording = sampled(sampled(leaking(|_| "G1New"), KEEP, 0..9), DISCARD, 0..4);
        assert_eq!(growth(recording, &selection).method.as_deref(), Some(KEEP));
    }
}

#[test]
fn only_what_survived_a_collection_of_the_whole_heap_is_extrapolated() {
    let detail = |collector: &'static str| growth(leaking(|_| collector), &Selection::default()).detail;
    assert!(
        detail("G1Full").contains("2 MiB a second. At that rate the heap is full in 212 s."),
        "{}",
        detail("G1Full")
    );
    assert!(!detail("G1New").contains("full in"));
}

#[test]
fn a_leak_that_starts_late_is_no_all_clear() {
    let recording = Synthetic::new(0, 40_000).jvm(7, "com.acme.Main");
    let recording =
        recording.event("jdk.GCHeapConfiguration", 0, "main", "", &[Number("maxSize", 512 << 20)]);
    let recording = (0..40).fold(recording, |recording, second: i64| {
        let used = Number("heapUsed", (10 + 15 * (second - 25).max(0)) << 20);
        recording.event(
            "jdk.GCHeapSummary",
            second * 1_000,
            "GC 0",
            "",
            &[Number("gcId", second), Text("when", "After GC"), used],
        )
    });
    let view = explain(&recording.analyzer(), &Selection::default()).unwrap();
    let unchecked = view.unchecked.iter().find(|each| each.kind == FindingKind::HeapGrowth);
    assert!(unchecked.is_some_and(|each| each.reason.contains("towards the end")), "{view:#?}");
}

#[test]
fn a_real_leak_is_never_laid_on_the_method_that_keeps_nothing() {
    let jdk = newest_jdk();
    let workload = Workload::compile(jdk, "Hoard").set("jdk.OldObjectSample", "enabled", "true");
    let mut collectors = vec![("-XX:+UseSerialGC", true)];
    collectors.extend((jdk.version >= 24).then_some(("-XX:+UseZGC", false)));
    collectors.extend(
        is_long_form()
            .then_some([("-XX:+UseG1GC", true), ("-XX:+UseParallelGC", true)])
            .into_iter()
            .flatten(),
    );
    for (collector, has_survivors) in collectors {
        let young = if has_survivors { "-Xmn16m" } else { "-XX:SoftMaxHeapSize=128m" };
        stdout(workload.java(&[RECORD, collector, young]).arg("96"));
        let view = json("explain", workload.recording());
        let found = list(&view["findings"]).iter().find(|finding| finding["kind"] == "heap_growth");
        let method = &found.unwrap_or_else(|| panic!("{collector}: {view:#}"))["method"];
        let may_be_unknown = !has_survivors || jdk.version == 8;
        assert!(
            *method == "workloads.Hoard.keep" || (method.is_null() && may_be_unknown),
            "{collector}: {view:#}"
        );
    }
}

#[test]
fn an_error_counts_once() {
    for jdk in some_jdks() {
        let workload = Workload::compile(jdk, "Extremes");
        let view = json("explain", workload.record(&["errors"]));
        let found = list(&view["findings"]).iter().find(|finding| finding["kind"] == "exception_storm");
        let detail = string(&found.unwrap_or_else(|| panic!("{view:#}"))["detail"]);
        let created: u64 = detail.split(' ').nth(3).unwrap().replace(',', "").parse().unwrap();
        // The JDK creates a few of its own.
        assert!((20_000..20_200).contains(&created), "{detail}");
    }
}
