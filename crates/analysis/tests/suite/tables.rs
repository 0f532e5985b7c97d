//! The tables of methods, lines, locks, allocations and collections.

use jetlag_analysis::request::{ChartOptions, Grouping, ListOptions, MethodOptions, TopOptions};
use jetlag_analysis::views::{EvidenceStatus, InsightKind, LineCost};
use jetlag_analysis::{self as analysis, Analyzer};

use crate::support::*;

fn drawn(drawing: &str) -> Analyzer {
    Synthetic::sampled().draw(drawing).analyzer()
}

/// Each row as `name app_self self total`, in milliseconds.
fn rows(analyzer: &Analyzer, selection: &str, group: Grouping) -> Vec<String> {
    let options = TopOptions { group, ..TopOptions::default() };
    let view = analysis::top(analyzer, &select(selection), &options).unwrap();
    let rows = view.rows.iter().map(|row| {
        let [app_self, own, total] = [row.figures.app_self, row.figures.self_weight, row.figures.total]
            .map(|nanos| nanos / MILLISECOND);
        format!("{} {app_self} {own} {total}", row.name)
    });
    rows.collect()
}

const RECURSIVE: &str = "
    1 main sample com.acme.Main.main;com.acme.Tree.walk:3;com.acme.Tree.walk:4;java.util.HashMap.get
    2 main sample com.acme.Main.main;com.acme.Tree.walk:5;org.h2.Db.query;java.util.HashMap.get
    3 main sample com.acme.Main.main;com.acme.Tree.walk:5
    4 main sample com.acme.Main.main;java.util.List.sort;com.acme.Tree.compare";

#[test]
fn callees_are_charged_to_the_innermost_application_frame_and_recursion_counts_once() {
    let analyzer = drawn(RECURSIVE);
    let expected = [
        "com.acme.Tree.walk 30 10 30",
        "com.acme.Tree.compare 10 10 10",
        "java.util.HashMap.get 0 20 20",
        "com.acme.Main.main 0 0 40",
        "java.util.List.sort 0 0 10",
        "org.h2.Db.query 0 0 10",
    ];
    assert_eq!(rows(&analyzer, "", Grouping::Method), expected);
    let expected = [
        "com.acme.Tree 40 20 40",
        "java.util.HashMap 0 20 20",
        "com.acme.Main 0 0 40",
        "java.util.List 0 0 10",
        "org.h2.Db 0 0 10",
    ];
    assert_eq!(rows(&analyzer, "", Grouping::Class), expected);
    assert_eq!(
        rows(&analyzer, "", Grouping::Package),
        ["com.acme 40 20 40", "java.util 0 20 30", "org.h2 0 0 10"]
    );
}

#[test]
fn named_prefixes_replace_the_guess() {
    let analyzer = drawn(RECURSIVE);
    assert_eq!(rows(&analyzer, "app=org.h2.*", Grouping::Method)[0], "org.h2.Db.query 10 0 10");
    assert_eq!(top_of(&analyzer, "app=org.h2.*").outside_application, 30 * MILLISECOND);
}

#[test]
fn each_view_mode_gives_hidden_frames_time_to_their_shown_caller() {
    let analyzer = drawn(
        "1 main          sample libc.so!start;a.A.run;a.A$$Lambda/0x01.run;a.A.work;libz.so!deflate;kernel!fault
         2 'GC Thread#0' sample libjvm.so!G1::mark;kernel!fault
         3 main          sample libjvm.so!Threads::start",
    );
    let shown = |selection| stacks(&analyzer, selection);
    assert_eq!(shown("view=user"), ["[no Java frames] 10ms", "a.A.run;a.A.work 10ms"]);
    assert_eq!(shown("native=true"), ["Threads::start 10ms", "a.A.run;a.A.work;deflate;fault 10ms"]);
    assert_eq!(shown("view=expert"), ["G1::mark 10ms", "Threads::start 10ms", "a.A.run;a.A.work 10ms"]);
    assert_eq!(
        shown("view=machine"),
        [
            "G1::mark;fault 10ms",
            "Threads::start 10ms",
            "start;a.A.run;a.A$$Lambda.run;a.A.work;deflate;fault 10ms"
        ]
    );
    assert_eq!(top_of(&analyzer, "").scope.hidden_jvm_threads, 10 * MILLISECOND);
}

#[test]
fn missing_frames_stand_under_their_own_names() {
    let analyzer = drawn(
        "1 main sample …a.A.deep
         2 main sample a.A.deep
         3 main sample",
    );
    assert_eq!(stacks(&analyzer, ""), ["[no stack] 10ms", "[truncated];a.A.deep 10ms", "a.A.deep 10ms"]);
    let notes = top_of(&analyzer, "").scope.notes.concat();
    assert!(notes.contains("33.3% of this is in stacks that the recorder cut short"), "{notes}");
}

#[test]
fn a_filter_keeps_the_stacks_that_hold_every_name() {
    let analyzer = drawn(
        "1 add     sample a.Main.run;a.b.Cart.add;c.Tax.rate
         2 addAll  sample a.Main.run;a.b.Cart.addAll
         3 price   sample a.Main.run;a.b.Cart$Line.price;a.b.Cart$Line.price
         4 deflate sample a.Main.run;a.b.Carton.add;libz.so!deflate",
    );
    let [add, add_all, price, deflate] = [
        "a.Main.run;a.b.Cart.add;c.Tax.rate 10ms",
        "a.Main.run;a.b.Cart.addAll 10ms",
        "a.Main.run;a.b.Cart$Line.price;a.b.Cart$Line.price 10ms",
        "a.Main.run;a.b.Carton.add 10ms",
    ];
    for (names, expected) in [
        ("a.b.Cart.add", vec![add]),
        ("a.b.Cart", vec![price, add, add_all]),
        ("a.b", vec![price, add, add_all, deflate]),
        ("libz.so", vec![deflate]),
        ("a.b.Cart&contains=c", vec![add]),
        ("a.b.Car", vec![]),
        ("a.b.Carton&contains=c", vec![]),
    ] {
        assert_eq!(stacks(&analyzer, &format!("contains={names}")), expected, "{names}");
    }
    assert!(top_of(&analyzer, "contains=Cart.add").scope.evidence.unwrap().next_check.contains("in full"));
}

#[test]
fn an_empty_view_says_why() {
    let drawing = "
        1 main sample a.A.work
        2 bare sample";
    let analyzer =
        Synthetic::sampled().setting("jdk.JavaMonitorEnter", "enabled", "true").draw(drawing).analyzer();
    for (selection, status) in [
        ("kind=cpu", None),
        ("kind=wall&from=1h", Some(EvidenceStatus::NoMatchingTarget)),
        ("kind=wall", Some(EvidenceStatus::NotRecorded)),
        ("thread=bare", Some(EvidenceStatus::MissingStackFrames)),
        ("thread=nobody", Some(EvidenceStatus::NoSamplesInRange)),
        ("kind=lock", Some(EvidenceStatus::NoSamplesInRange)),
    ] {
        let evidence = top_of(&analyzer, selection).scope.evidence;
        assert_eq!(evidence.map(|evidence| evidence.status), status, "{selection}");
    }
}

#[test]
fn a_line_has_its_own_work_and_its_callees_with_recursion_counted_once() {
    let analyzer = drawn(
        "1 main  sample a.A.main:2;a.A.walk:10;a.A.walk:10;a.A.walk:12
         2 main  sample a.A.main:2;a.A.walk:10;a.A.walk:11;libc.so!memcpy
         3 main  sample a.A.main:2;a.A.walk:12;a.A$Node.visit:30;a.AB.other:12
         4 other sample a.A.walk
         5 main  sample a.AB.other:12",
    );
    let of = |selection: &str, method: &str| {
        analysis::lines(&analyzer, &select(selection), &MethodOptions { method: method.into() }).unwrap()
    };
    let millis = |costs: &[LineCost]| -> Vec<(u32, u64, u64)> {
        costs
            .iter()
            .map(|cost| (cost.line, cost.self_weight / MILLISECOND, cost.total / MILLISECOND))
            .collect()
    };
    let view = of("", "a.A.walk");
    assert_eq!(millis(&view.lines), [(0, 10, 10), (10, 0, 20), (11, 10, 10), (12, 10, 20)]);
    assert_eq!(millis(&view.class_lines), [(2, 0, 30), (30, 0, 10)]);
    assert!(view.lines.iter().all(|cost| !cost.approximate));
    assert_eq!((view.method_self, view.method_total), (30 * MILLISECOND, 40 * MILLISECOND));
    assert_eq!(rows(&analyzer, "", Grouping::Method)[0], "a.A.walk 30 30 40");

    let narrowed = "native=true&contains=memcpy";
    assert_eq!(millis(&of(narrowed, "a.A.walk").lines), [(10, 0, 10), (11, 0, 10)]);
    assert!(!of(narrowed, "memcpy").is_java);
}

#[test]
fn a_wait_is_spread_over_the_time_that_it_took() {
    let analyzer =
        drawn("1000+4000 main JavaMonitorEnter a.Ledger.post monitorClass=a/Ledger previousOwner=auditor");
    let activity =
        analysis::activity(&analyzer, &select("kind=lock"), &ChartOptions { buckets: Some(5) }).unwrap();
    assert_eq!(activity.weights, [1_000, 2_000, 1_000, 0, 0].map(|millis| millis * MILLISECOND));
    let range = select("kind=lock&from=2s&to=3s");
    let lock = analysis::subjects(&analyzer, &range, &Default::default()).unwrap().rows.remove(0);
    assert_eq!(
        (lock.name.as_str(), lock.total, lock.holders[0].thread.as_str()),
        ("a.Ledger", 1_000 * MILLISECOND, "auditor")
    );
}

#[test]
fn allocation_is_sorted_into_insights_paths_and_classes() {
    let allocations = [
        "com.acme.A.log;java.lang.StringBuilder.append;java.util.Arrays.copyOf      weight=500 objectClass=[B",
        "com.acme.A.add;java.util.ArrayList.grow;java.util.Arrays.copyOf            weight=400 objectClass=[Ljava/lang/Object;",
        "com.acme.A.send;com.google.gson.Gson.toJson;java.lang.StringBuilder.append weight=300 objectClass=[B",
        "com.acme.A.sum;java.lang.Long.valueOf                                      weight=200 objectClass=java/lang/Long",
        "com.acme.A.send;com.google.gson.Gson.toJson;com.acme.A.buffer              weight=100 objectClass=[B",
        "com.acme.A.order                                                           weight=50  objectClass=com/acme/Order",
    ];
    let analyzer = Synthetic::sampled()
        .draw_each(allocations, |rest| format!("1 main ObjectAllocationSample {rest}"))
        .analyzer();
    let view =
        analysis::allocation(&analyzer, &select("kind=alloc"), &ListOptions { limit: Some(2) }).unwrap();
    use InsightKind::{Arrays, Boxing, CollectionGrowth, Serialisation, Strings};
    assert_eq!(
        Vec::from_iter(view.insights.iter().map(|insight| (insight.kind, insight.bytes))),
        [(Strings, 500), (CollectionGrowth, 400), (Serialisation, 300), (Boxing, 200), (Arrays, 100)]
    );
    assert_eq!(
        (view.bytes_per_second, view.path_count, view.frame_count, view.class_count),
        (155.0, 6, 5, 4)
    );
    assert_eq!(
        Vec::from_iter(view.paths.iter().map(|path| path.class.as_deref())),
        [Some("byte[]"), Some("java.lang.Object[]")]
    );
    assert_eq!(
        Vec::from_iter(view.frames.iter().map(|row| (row.name.as_str(), row.figures.self_weight))),
        [("java.util.Arrays.copyOf", 900), ("java.lang.StringBuilder.append", 300)]
    );
    assert_eq!(
        Vec::from_iter(view.classes.iter().map(|row| (row.name.as_str(), row.total))),
        [("byte[]", 900), ("java.lang.Object[]", 400)]
    );
}

#[test]
fn gc_percentiles_are_over_single_pauses() {
    let collection = |id: i64| {
        let (time, sum) = (id * 900, 1 + id);
        format!(
            "{time}      'GC 0' GarbageCollection gcId={id} name=G1Old cause=Timer sumOfPauses={sum}ms longestPause={id}ms
             {time}+1    'GC 0' GCPhasePause      gcId={id}
             {time}+{id} 'GC 0' GCPhasePause      gcId={id}
             {time}      'GC 0' GCHeapSummary     gcId={id} when='Before GC' heapUsed=900
             {time}      'GC 0' GCHeapSummary     gcId={id} when='After GC'  heapUsed={id}"
        )
    };
    let analyzer = Synthetic::sampled().draw_each(1..=10, collection).analyzer();
    let view = analysis::gc(&analyzer, &select(""), &Default::default()).unwrap();
    assert_eq!((view.collections, view.total_pause_ns, view.pause_share), (10, 65 * MILLISECOND, 0.0065));
    let pauses = view.pauses.unwrap();
    assert_eq!([pauses.p50_ns, pauses.p90_ns, pauses.max_ns], [1, 8, 10].map(|millis| millis * MILLISECOND));
    assert_eq!((view.events[2].heap_before_bytes, view.events[2].heap_after_bytes), (Some(900), Some(3)));
}

#[test]
fn a_wait_is_idle_or_not_whichever_other_jvms_are_in_the_scope() {
    let evictor = "0+900 evictor jetlag.WallSample java.lang.Thread.run;org.other.Evictor.run;java.lang.Thread.sleep \
        state=STATE_SLEEPING samples=18";
    let jvm = |pid: i64, main: &str| Synthetic::new(0, 1_000).jvm(pid, main).draw(evictor).bytes();
    // The same code is a library to the first program, and the second's own.
    let (user, owner) = (jvm(7, "com.acme.Main"), jvm(8, "org.other.Main"));
    let waited = |files: &[&[u8]]| top_of(&analyzer_of(files), "kind=wall").scope.total;
    assert_eq!(
        [waited(&[&user]), waited(&[&owner]), waited(&[&user, &owner])],
        [0, 900_000_000, 900_000_000]
    );
}
