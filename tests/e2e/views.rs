//! The tables, on profiles that are small enough to add up by hand.

use jetlag_analysis::request::{ChartOptions, Grouping, Selection, TopOptions, ViewMode};
use jetlag_analysis::views::{EvidenceStatus, InsightKind};
use jetlag_analysis::{self as analysis, Analyzer};
use jetlag_profile::Kind;

use crate::support::Extra::{Class, Millis, Number, Text, Thread};
use crate::support::{MILLISECOND, Synthetic, kind, stacks, top_of};

/// Each row as `name app_self self total`, in milliseconds.
fn rows(analyzer: &Analyzer, selection: &Selection, group: Grouping) -> Vec<String> {
    let view = analysis::top(analyzer, selection, &TopOptions { group, ..TopOptions::default() }).unwrap();
    let rows = view.rows.iter().map(|row| {
        let [app_self, own, total] = [row.figures.app_self, row.figures.self_weight, row.figures.total]
            .map(|nanos| nanos / MILLISECOND);
        format!("{} {app_self} {own} {total}", row.name)
    });
    rows.collect()
}

fn recursive() -> Analyzer {
    Synthetic::sampled()
        .sample(
            1,
            "main",
            "com.acme.Main.main;com.acme.Tree.walk:3;com.acme.Tree.walk:4;java.util.HashMap.get",
        )
        .sample(2, "main", "com.acme.Main.main;com.acme.Tree.walk:5;org.h2.Db.query;java.util.HashMap.get")
        .sample(3, "main", "com.acme.Main.main;com.acme.Tree.walk:5")
        .sample(4, "main", "com.acme.Main.main;java.util.List.sort;com.acme.Tree.compare")
        .analyzer()
}

#[test]
fn callees_are_charged_to_the_innermost_application_frame_and_recursion_counts_once() {
    let expected = [
        "com.acme.Tree.walk 30 10 30",
        "com.acme.Tree.compare 10 10 10",
        "java.util.HashMap.get 0 20 20",
        "com.acme.Main.main 0 0 40",
        "java.util.List.sort 0 0 10",
        "org.h2.Db.query 0 0 10",
    ];
    assert_eq!(rows(&recursive(), &kind(Kind::Cpu), Grouping::Method), expected);
    assert_eq!(rows(&recursive(), &kind(Kind::Cpu), Grouping::Class)[0], "com.acme.Tree 40 20 40");
    assert_eq!(
        rows(&recursive(), &kind(Kind::Cpu), Grouping::Package),
        ["com.acme 40 20 40", "java.util 0 20 30", "org.h2 0 0 10"]
    );
}

#[test]
fn named_prefixes_replace_the_guess() {
    let selection = Selection { app: vec!["org.h2.*".to_owned()], ..kind(Kind::Cpu) };
    assert_eq!(rows(&recursive(), &selection, Grouping::Method)[0], "org.h2.Db.query 10 0 10");
    assert_eq!(top_of(&recursive(), &selection).outside_application, 30 * MILLISECOND);
}

#[test]
fn each_view_mode_gives_hidden_frames_time_to_their_shown_caller() {
    let analyzer = Synthetic::sampled()
        .sample(1, "main", "libc.so!start;a.A.run;a.A$$Lambda/0x01.run;a.A.work;libz.so!deflate;kernel!fault")
        .sample(2, "GC Thread#0", "libjvm.so!G1::mark;kernel!fault")
        .sample(3, "main", "libjvm.so!Threads::start")
        .analyzer();
    let shown =
        |view: ViewMode, native: bool| stacks(&analyzer, &Selection { view, native, ..kind(Kind::Cpu) });
    assert_eq!(shown(ViewMode::User, false), ["[no Java frames] 10ms", "a.A.run;a.A.work 10ms"]);
    assert_eq!(shown(ViewMode::User, true), ["Threads::start 10ms", "a.A.run;a.A.work;deflate;fault 10ms"]);
    assert_eq!(
        shown(ViewMode::Expert, false),
        ["G1::mark 10ms", "Threads::start 10ms", "a.A.run;a.A.work 10ms"]
    );
    assert_eq!(
        shown(ViewMode::Machine, false),
        [
            "G1::mark;fault 10ms",
            "Threads::start 10ms",
            "start;a.A.run;a.A$$Lambda.run;a.A.work;deflate;fault 10ms"
        ]
    );
    assert_eq!(top_of(&analyzer, &kind(Kind::Cpu)).scope.hidden_jvm_threads, 10 * MILLISECOND);
}

#[test]
fn missing_frames_stand_under_their_own_names() {
    let analyzer = Synthetic::sampled()
        .sample(1, "main", "…a.A.deep")
        .sample(2, "main", "a.A.deep")
        .sample(3, "main", "")
        .analyzer();
    assert_eq!(
        stacks(&analyzer, &kind(Kind::Cpu)),
        ["[no stack] 10ms", "[truncated];a.A.deep 10ms", "a.A.deep 10ms"]
    );
    let notes = top_of(&analyzer, &kind(Kind::Cpu)).scope.notes.concat();
    assert!(notes.contains("33.3% of this is in stacks that the recorder cut short"), "{notes}");
}

#[test]
fn an_empty_view_says_why() {
    let analyzer = Synthetic::sampled()
        .setting("jdk.JavaMonitorEnter", "enabled", "true")
        .sample(1, "main", "a.A.work")
        .sample(2, "bare", "")
        .analyzer();
    let status =
        |selection: Selection| top_of(&analyzer, &selection).scope.evidence.map(|evidence| evidence.status);
    let thread = |name: &str| Selection { thread: Some(name.to_owned()), ..kind(Kind::Cpu) };
    assert_eq!(status(kind(Kind::Cpu)), None);
    assert_eq!(
        status(Selection { from: "1h".parse().ok(), ..kind(Kind::Wall) }),
        Some(EvidenceStatus::NoMatchingTarget)
    );
    assert_eq!(status(kind(Kind::Wall)), Some(EvidenceStatus::NotRecorded));
    assert_eq!(status(thread("bare")), Some(EvidenceStatus::MissingStackFrames));
    assert_eq!(status(thread("nobody")), Some(EvidenceStatus::NoSamplesInRange));
    assert_eq!(status(kind(Kind::Lock)), Some(EvidenceStatus::NoSamplesInRange));
}

#[test]
fn a_wait_is_spread_over_the_time_that_it_took() {
    let wait =
        [Millis("duration", 4_000), Class("monitorClass", "a/Ledger"), Thread("previousOwner", "auditor")];
    let analyzer =
        Synthetic::sampled().event("jdk.JavaMonitorEnter", 1_000, "main", "a.Ledger.post", &wait).analyzer();
    let activity =
        analysis::activity(&analyzer, &kind(Kind::Lock), &ChartOptions { buckets: Some(5) }).unwrap();
    assert_eq!(activity.weights, [1_000, 2_000, 1_000, 0, 0].map(|millis| millis * MILLISECOND));
    let range = Selection { from: "2s".parse().ok(), to: "3s".parse().ok(), ..kind(Kind::Lock) };
    let lock = analysis::subjects(&analyzer, &range, &Default::default()).unwrap().rows.remove(0);
    assert_eq!(
        (lock.name.as_str(), lock.total, lock.holders[0].thread.as_str()),
        ("a.Ledger", 1_000 * MILLISECOND, "auditor")
    );
}

#[test]
fn allocation_is_sorted_into_insights_paths_and_classes() {
    let allocations = [
        ("com.acme.A.log;java.lang.StringBuilder.append;java.util.Arrays.copyOf", "[B", 500),
        ("com.acme.A.add;java.util.ArrayList.grow;java.util.Arrays.copyOf", "[Ljava/lang/Object;", 400),
        ("com.acme.A.send;com.google.gson.Gson.toJson;java.lang.StringBuilder.append", "[B", 300),
        ("com.acme.A.sum;java.lang.Long.valueOf", "java/lang/Long", 200),
        ("com.acme.A.send;com.google.gson.Gson.toJson;com.acme.A.buffer", "[B", 100),
        ("com.acme.A.order", "com/acme/Order", 50),
    ];
    let recording = allocations.iter().fold(Synthetic::sampled(), |recording, (stack, class, bytes)| {
        recording.event(
            "jdk.ObjectAllocationSample",
            1,
            "main",
            stack,
            &[Class("objectClass", class), Number("weight", *bytes)],
        )
    });
    let options = analysis::request::ListOptions { limit: Some(2) };
    let view = analysis::allocation(&recording.analyzer(), &kind(Kind::Alloc), &options).unwrap();
    let insights: Vec<(InsightKind, u64)> =
        view.insights.iter().map(|insight| (insight.kind, insight.bytes)).collect();
    use InsightKind::{Arrays, Boxing, CollectionGrowth, Serialisation, Strings};
    assert_eq!(
        insights,
        [(Strings, 500), (CollectionGrowth, 400), (Serialisation, 300), (Boxing, 200), (Arrays, 100)]
    );
    assert_eq!(
        (view.bytes_per_second.round(), view.path_count, view.frame_count, view.class_count),
        (155.0, 6, 5, 4)
    );
    assert_eq!((view.paths.len(), view.paths[1].class.as_deref()), (2, Some("java.lang.Object[]")));
    assert_eq!(
        (view.frames[0].name.as_str(), view.frames[0].figures.self_weight),
        ("java.util.Arrays.copyOf", 900)
    );
    assert_eq!((view.classes[0].name.as_str(), view.classes[0].total), ("byte[]", 900));
}

#[test]
fn gc_percentiles_are_over_single_pauses() {
    let mut recording = Synthetic::sampled();
    for id in 1..=10 {
        let figures = [
            Number("gcId", id),
            Text("name", "G1Old"),
            Text("cause", "Timer"),
            Millis("sumOfPauses", 1 + id),
            Millis("longestPause", id),
        ];
        recording = recording.event("jdk.GarbageCollection", id * 900, "GC 0", "", &figures);
        for pause in [1, id] {
            recording = recording.event(
                "jdk.GCPhasePause",
                id * 900,
                "GC 0",
                "",
                &[Millis("duration", pause), Number("gcId", id)],
            );
        }
        for (when, used) in [("Before GC", 900), ("After GC", id)] {
            recording = recording.event(
                "jdk.GCHeapSummary",
                id * 900,
                "GC 0",
                "",
                &[Number("gcId", id), Text("when", when), Number("heapUsed", used)],
            );
        }
    }
    let view = analysis::gc(&recording.analyzer(), &Selection::default(), &Default::default()).unwrap();
    assert_eq!((view.collections, view.total_pause_ns, view.pause_share), (10, 65 * MILLISECOND, 0.0065));
    let pauses = view.pauses.unwrap();
    assert_eq!([pauses.p50_ns, pauses.p90_ns, pauses.max_ns].map(|nanos| nanos / MILLISECOND), [1, 8, 10]);
    assert_eq!((view.events[2].heap_before_bytes, view.events[2].heap_after_bytes), (Some(900), Some(3)));
}
