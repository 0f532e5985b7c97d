//! The timeline's rows, columns and events.

use jetlag_analysis::request::{
    EventChoice, EventOptions, Selection, Step, ThreadListOptions, ViewMode, ViewportOptions,
};
use jetlag_analysis::views::{EventSort, EvidenceStatus, Timeline, TimelineEvent, TimelineThreads};
use jetlag_analysis::{Analyzer, RequestError, timeline, timeline_event, timeline_threads};
use jetlag_profile::{Kind, State};

use crate::support::*;

fn roster(analyzer: &Analyzer, selection: &Selection) -> TimelineThreads {
    timeline_threads(analyzer, selection, &ThreadListOptions::default()).unwrap()
}

fn names(roster: &TimelineThreads) -> Vec<&str> {
    roster.pools.iter().flat_map(|pool| &pool.threads).map(|thread| thread.name.as_str()).collect()
}

fn expert() -> Selection {
    Selection { view: ViewMode::Expert, ..Selection::default() }
}

fn key(analyzer: &Analyzer, name: &str) -> String {
    let pools = roster(analyzer, &expert()).pools;
    let thread = pools.iter().flat_map(|pool| &pool.threads).find(|thread| thread.name == name);
    thread
        .map_or_else(|| &pools.iter().find(|pool| pool.name == name).unwrap().key, |thread| &thread.key)
        .clone()
}

/// One row's first 100 ms, in ten columns.
fn first_tenth(analyzer: &Analyzer, row: &str) -> ViewportOptions {
    ViewportOptions {
        zoom_to: "100ms".parse().ok(),
        columns: Some(10),
        row: vec![key(analyzer, row)],
        ..Default::default()
    }
}

fn percent(view: &Timeline, state: State) -> Vec<u8> {
    view.rows[0]
        .states
        .iter()
        .find(|shares| shares.state == state)
        .map_or(Vec::new(), |shares| shares.percent.clone())
}

/// Each block as `column+width` and its frames from the leaf.
fn blocks(view: &Timeline) -> Vec<String> {
    let blocks = &view.rows[0].blocks;
    let describe = |at: usize| {
        let methods = view.stacks[blocks.stack[at] as usize].methods.iter();
        let frames: Vec<&str> = methods.map(|method| view.methods[*method as usize].name.as_str()).collect();
        format!("{}+{} {}", blocks.column[at], blocks.width[at], frames.join(" "))
    };
    (0..blocks.column.len()).map(describe).collect()
}

fn lasting(millis: i64) -> [Extra<'static>; 1] {
    [Extra::Millis("duration", millis)]
}

fn shop() -> Analyzer {
    let lock = [
        Extra::Millis("duration", 25),
        Extra::Class("monitorClass", "a.Cart"),
        Extra::Thread("previousOwner", "web-10"),
    ];
    let phase =
        |name: &'static str, millis: i64| [Extra::Millis("duration", millis), Extra::Text("name", name)];
    Synthetic::sampled()
        .sample(0, "web-2", "a.A.run:3;a.A$$Lambda.run;a.A.work:4")
        .sample(10, "web-2", "a.A.run:3;b.B.parse:9")
        .event("jdk.JavaMonitorEnter", 30, "web-2", "a.A.run:5", &lock)
        .event("jdk.ThreadSleep", 80, "web-2", "a.A.run:6;java.lang.Thread.sleep", &lasting(500))
        .event(
            "jdk.ThreadPark",
            -400,
            "web-10",
            "java.util.concurrent.ThreadPoolExecutor.getTask;jdk.internal.misc.Unsafe.park",
            &lasting(450),
        )
        .sample(50, "web-10", "a.A.run:3")
        .sample(900, "main", "a.Main.main")
        .event("jdk.GCPhaseParallel", 62, "GC Thread#0", "", &phase("ObjCopy", 8))
        .event("jdk.GCPhaseParallel", 90, "GC Thread#0", "", &phase("Termination", 5))
        .event("jdk.GCPhaseParallel", 60, "GC Thread#0", "", &phase("ExtRootScan", 2))
        .event(
            "jdk.GCPhasePause",
            60,
            "GC VM",
            "",
            &[Extra::Millis("duration", 15), Extra::Number("gcId", 1)],
        )
        .analyzer()
}

#[test]
fn rows_are_grouped_by_pool_and_follow_the_view_mode_and_every_filter() {
    let (analyzer, all) = (shop(), Selection::default);
    let user = roster(&analyzer, &all());
    assert_eq!((names(&user), user.hidden_jvm_threads), (vec!["web-2", "web-10", "main"], 1));
    assert!(user.notes[0].contains("--engine agent"));
    let wall =
        timeline_threads(&analyzer, &all(), &ThreadListOptions { events: EventChoice::Wall, limit: None });
    assert!(wall.unwrap().evidence.unwrap().next_check.contains("--engine agent"));
    for (selection, expected) in [
        (expert(), vec!["web-2", "web-10", "GC Thread#0", "main"]),
        (Selection { thread: Some("ai".into()), ..all() }, vec!["main"]),
        (Selection { contains: vec!["b".into()], ..all() }, vec!["web-2"]),
        (Selection { from: "500ms".parse().ok(), ..all() }, vec!["web-2", "main"]),
    ] {
        assert_eq!(names(&roster(&analyzer, &selection)), expected, "{selection:?}");
    }
    let limited =
        timeline_threads(&analyzer, &all(), &ThreadListOptions { limit: Some(1), ..Default::default() })
            .unwrap();
    assert_eq!((names(&limited), limited.thread_count), (vec!["web-2"], 3));
    let none = roster(&analyzer, &Selection { contains: vec!["c".into()], ..all() });
    assert_eq!(none.evidence.unwrap().status, EvidenceStatus::NoSamplesInRange);
    let unrecorded =
        timeline_threads(&analyzer, &all(), &ThreadListOptions { events: EventChoice::Wall, limit: None });
    assert_eq!(unrecorded.unwrap().evidence.unwrap().status, EvidenceStatus::NotRecorded);
}

#[test]
fn without_wall_samples_a_row_is_its_samples_and_waits_and_the_rest_is_unknown() {
    let analyzer = shop();
    let options = first_tenth(&analyzer, "web-2");
    let view = timeline(&analyzer, &Selection::default(), &options).unwrap();
    assert_eq!(percent(&view, State::Running), [100, 100, 0, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(percent(&view, State::Lock), [0, 0, 0, 100, 100, 50, 0, 0, 0, 0]);
    assert_eq!(percent(&view, State::Sleeping), [0, 0, 0, 0, 0, 0, 0, 0, 100, 100]);
    assert_eq!(
        blocks(&view),
        [
            "0+1 a.A.work a.A.run",
            "1+1 b.B.parse a.A.run",
            "3+3 a.A.run",
            "8+2 java.lang.Thread.sleep a.A.run"
        ]
    );
    assert_eq!(view.bands.java_cores, [1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(view.bands.paused[5..9], [0.0, 1.0, 0.5, 0.0]);

    let machine = Selection { view: ViewMode::Machine, ..Selection::default() };
    let shallow =
        timeline(&analyzer, &machine, &ViewportOptions { depth: Some(2), ..options.clone() }).unwrap();
    assert_eq!(blocks(&shallow)[0], "0+1 a.A.work a.A$$Lambda.run");
    let ranged = Selection { from: "5ms".parse().ok(), to: "40ms".parse().ok(), ..Selection::default() };
    assert_eq!(
        blocks(&timeline(&analyzer, &ranged, &options).unwrap()),
        ["1+1 b.B.parse a.A.run", "3+1 a.A.run"]
    );

    let gc = timeline(&analyzer, &expert(), &first_tenth(&analyzer, "GC Thread#0")).unwrap();
    assert_eq!(blocks(&gc), ["6+1 [GC: ObjCopy]", "9+1 [GC: Termination]"]);
    assert_eq!(percent(&gc, State::Running)[5..], [0, 100, 0, 0, 50]);
    assert!(
        timeline(&analyzer, &Selection::default(), &first_tenth(&analyzer, "GC Thread#0"))
            .unwrap()
            .rows
            .is_empty()
    );

    let pool = timeline(&analyzer, &Selection::default(), &first_tenth(&analyzer, "web-*")).unwrap();
    assert_eq!(percent(&pool, State::Idle), [50, 50, 50, 50, 50, 0, 0, 0, 0, 0]);
    assert_eq!(percent(&pool, State::Running), [50, 50, 0, 0, 0, 50, 0, 0, 0, 0]);
}

#[test]
fn many_short_waits_in_a_column_add_up_under_every_filter() {
    let wait = |recording: Synthetic, at: i64| {
        let stack = if at % 2 == 0 { "a.A.even" } else { "a.A.odd" };
        recording.event("jdk.JavaMonitorEnter", at * 2, "main", stack, &[Extra::Millis("duration", 1)])
    };
    let analyzer = (0..50).fold(Synthetic::sampled(), wait).analyzer();
    let options = ViewportOptions { columns: Some(5), ..first_tenth(&analyzer, "main") };
    let all = Selection::default;
    for (selection, shares, counts) in [
        (all(), [50; 5], [10; 5]),
        (Selection { contains: vec!["a.A.odd".into()], ..all() }, [25; 5], [5; 5]),
        (
            Selection { from: "24ms".parse().ok(), to: "64ms".parse().ok(), ..all() },
            [0, 40, 50, 10, 0],
            [0, 8, 10, 2, 0],
        ),
    ] {
        let view = timeline(&analyzer, &selection, &options).unwrap();
        assert_eq!((percent(&view, State::Lock), &view.rows[0].counts), (shares.to_vec(), &counts.to_vec()));
    }
}

#[test]
fn a_dense_column_counts_its_events_and_keeps_the_colour_of_a_rare_one() {
    let sample = |recording: Synthetic, at: i64| {
        recording.sample(at * 10, "main", if at == 70 { "a.A.run;a.A$Rare.work" } else { "a.A.run" })
    };
    let analyzer = (0..200).fold(Synthetic::sampled(), sample).analyzer();
    let coloured = vec!["a.A$Rare".to_owned(), "a.A.r".to_owned(), "a".to_owned()];
    let options = ViewportOptions {
        zoom_to: "2s".parse().ok(),
        columns: Some(4),
        coloured,
        ..first_tenth(&analyzer, "main")
    };
    let view = timeline(&analyzer, &Selection::default(), &options).unwrap();
    assert_eq!(
        (&view.rows[0].counts[..], &view.rows[0].colours[..]),
        (&[50; 4][..], &[0b100, 0b101, 0b100, 0b100][..])
    );

    let huge = ViewportOptions { depth: Some(usize::MAX), ..options };
    assert!(matches!(
        timeline(&analyzer, &Selection::default(), &huge),
        Err(RequestError::ViewportTooLarge(_))
    ));
}

#[test]
fn events_are_found_by_place_and_stepped_through_within_the_filters() {
    let analyzer = shop();
    let near = |millis: u32| EventOptions {
        row: Some(key(&analyzer, "web-2")),
        near_from: format!("{millis}ms").parse().ok(),
        near_to: format!("{}ms", millis + 1).parse().ok(),
        ..Default::default()
    };
    let find = |selection: &Selection, options: EventOptions| {
        timeline_event(&analyzer, selection, &options).unwrap()
    };
    let step = |selection: &Selection, from: &TimelineEvent, step: Option<Step>| {
        find(selection, EventOptions { id: Some(from.id.clone()), step, ..Default::default() })
    };
    let all = Selection::default();
    let lock = find(&all, near(50)).unwrap();
    assert_eq!((lock.sort, lock.state, lock.duration_ns), (EventSort::Wait, State::Lock, 25 * MILLISECOND));
    assert_eq!(
        (lock.subject.as_deref(), lock.holder.as_deref(), lock.frames[0].line),
        (Some("a.Cart"), Some("web-10"), Some(5))
    );
    assert_eq!(find(&all, near(60)).unwrap().id, lock.id);
    let sleep = find(&all, near(75)).unwrap();
    assert_eq!(step(&all, &lock, Some(Step::Next)).unwrap().id, sleep.id);
    assert!(step(&all, &sleep, Some(Step::Next)).is_none());
    assert_eq!(step(&all, &lock, Some(Step::Previous)).unwrap().frames[0].name, "b.B.parse");

    let filtered = Selection { contains: vec!["a.A.work".into()], ..all.clone() };
    assert!(step(&filtered, &lock, None).is_none());
    assert_eq!(step(&filtered, &lock, Some(Step::Previous)).unwrap().frames[0].name, "a.A.work");
    for id in ["", "x.y.z", &format!("{}.1.0", lock.row), &format!("{}9999999999999999999", lock.id)] {
        assert!(find(&all, EventOptions { id: Some(id.to_owned()), ..Default::default() }).is_none(), "{id}");
    }
}

/// The rows read stacks one by one, and the other views through a tree. They must show the same.
#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn on_public_recordings_the_events_are_the_samples_that_the_other_views_count() {
    for path in crate::public::readable_recordings() {
        let analyzer = analyzer_of(&[&std::fs::read(&path).unwrap()]);
        for view in [ViewMode::User, ViewMode::Expert, ViewMode::Machine] {
            let selection = Selection { view, native: view == ViewMode::Expert, ..kind(Kind::Cpu) };
            let threads = timeline_threads(
                &analyzer,
                &selection,
                &ThreadListOptions { events: EventChoice::Cpu, limit: None },
            );
            let row = threads
                .unwrap()
                .pools
                .into_iter()
                .flat_map(|pool| pool.threads)
                .map(|thread| thread.key)
                .collect();
            let options = ViewportOptions {
                events: EventChoice::Cpu,
                row,
                columns: Some(20),
                depth: Some(500),
                ..Default::default()
            };
            let drawn = timeline(&analyzer, &selection, &options).unwrap();
            let count: u32 = drawn.rows.iter().flat_map(|row| &row.counts).sum();
            let recorded = Selection {
                from: "0".parse().ok(),
                to: drawn.to.to_string().parse().ok(),
                ..selection.clone()
            };
            assert_eq!(u64::from(count), top_of(&analyzer, &recorded).scope.samples, "{path:?} {view:?}");
            let known = stacks(&analyzer, &selection);
            for stack in drawn.stacks.iter().filter(|stack| stack.methods.len() < 500) {
                let frames: Vec<&str> =
                    stack.methods.iter().rev().map(|method| &*drawn.methods[*method as usize].name).collect();
                let line = frames.join(";") + " ";
                let is_known = known
                    .get(known.partition_point(|other| *other < line))
                    .is_some_and(|other| other.starts_with(&line));
                assert!(is_known, "{path:?} {view:?} {line}");
            }
        }
    }
}

#[test]
fn the_workers_of_a_real_collector_run_in_its_pauses() {
    for jdk in jdks_from(17).take(1) {
        let workload = Workload::compile(jdk, "Alternating");
        stdout(&mut workload.java(&[RECORD, "-XX:+UseG1GC"]));
        let analyzer = analyzer_of(&[&std::fs::read(workload.recording()).unwrap()]);
        let options = ViewportOptions { row: vec![key(&analyzer, "GC Thread#0")], ..Default::default() };
        let view = timeline(&analyzer, &expert(), &options).unwrap();
        let running = percent(&view, State::Running);
        let working: Vec<usize> = (0..running.len()).filter(|column| running[*column] > 0).collect();
        let paused = working.iter().filter(|column| view.bands.paused[**column] > 0.0).count();
        assert!(working.len() > 10 && paused * 100 >= working.len() * 95, "{paused} of {}", working.len());
        assert!(view.bands.jvm_load.iter().flatten().any(|load| *load > 0.0));
    }
}
