//! The timeline's rows, columns and events.

use jetlag_analysis::request::{
    EventChoice, EventOptions, Selection, Step, ThreadListOptions, ViewportOptions,
};
use jetlag_analysis::views::{EventSort, EvidenceStatus, Timeline, TimelineEvent, TimelineThreads};
use jetlag_analysis::{Analyzer, RequestError, timeline, timeline_event, timeline_threads};
use jetlag_profile::State;

use crate::support::*;

fn roster(analyzer: &Analyzer, selection: &Selection) -> TimelineThreads {
    timeline_threads(analyzer, selection, &ThreadListOptions::default()).unwrap()
}

fn names(roster: &TimelineThreads) -> Vec<&str> {
    roster.pools.iter().flat_map(|pool| &pool.threads).map(|thread| thread.name.as_str()).collect()
}

fn expert() -> Selection {
    select("view=expert")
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

fn shop() -> Analyzer {
    let drawing = "
        0        web-2         sample           a.A.run:3;a.A$$Lambda.run;a.A.work:4
        10       web-2         sample           a.A.run:3;b.B.parse:9
        30+25    web-2         JavaMonitorEnter a.A.run:5 monitorClass=a.Cart previousOwner=web-10
        80+500   web-2         ThreadSleep      a.A.run:6;java.lang.Thread.sleep
        -400+450 web-10        ThreadPark       java.util.concurrent.ThreadPoolExecutor.getTask;jdk.internal.misc.Unsafe.park
        50       web-10        sample           a.A.run:3
        900      main          sample           a.Main.main
        62+8     'GC Thread#0' GCPhaseParallel  name=ObjCopy
        90+5     'GC Thread#0' GCPhaseParallel  name=Termination
        60+2     'GC Thread#0' GCPhaseParallel  name=ExtRootScan
        60+15    'GC VM'       GCPhasePause     gcId=1";
    Synthetic::sampled().draw(drawing).analyzer()
}

#[test]
fn rows_are_grouped_by_pool_and_follow_the_view_mode_and_every_filter() {
    let (analyzer, all) = (shop(), Selection::default);
    let user = roster(&analyzer, &all());
    assert_eq!((names(&user), user.hidden_jvm_threads), (vec!["web-2", "web-10", "main"], 1));
    assert!(user.notes[0].contains("--engine agent"));
    let wall =
        timeline_threads(&analyzer, &all(), &ThreadListOptions { events: EventChoice::Wall, limit: None });
    let evidence = wall.unwrap().evidence.unwrap();
    assert_eq!(evidence.status, EvidenceStatus::NotRecorded);
    assert!(evidence.next_check.contains("--engine agent"));
    for (selection, expected) in [
        (expert(), vec!["web-2", "web-10", "GC Thread#0", "main"]),
        (select("thread=ai"), vec!["main"]),
        (select("contains=b"), vec!["web-2"]),
        (select("from=500ms"), vec!["web-2", "main"]),
    ] {
        assert_eq!(names(&roster(&analyzer, &selection)), expected, "{selection:?}");
    }
    let limited =
        timeline_threads(&analyzer, &all(), &ThreadListOptions { limit: Some(1), ..Default::default() })
            .unwrap();
    assert_eq!((names(&limited), limited.thread_count), (vec!["web-2"], 3));
    let none = roster(&analyzer, &select("contains=c"));
    assert_eq!(none.evidence.unwrap().status, EvidenceStatus::NoSamplesInRange);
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

    let machine = select("view=machine");
    let shallow =
        timeline(&analyzer, &machine, &ViewportOptions { depth: Some(2), ..options.clone() }).unwrap();
    assert_eq!(blocks(&shallow)[0], "0+1 a.A.work a.A$$Lambda.run");
    let ranged = select("from=5ms&to=40ms");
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
    let drawing = "
        0..100/4+1 main JavaMonitorEnter a.A.even
        2..100/4+1 main JavaMonitorEnter a.A.odd";
    let analyzer = Synthetic::sampled().draw(drawing).analyzer();
    let options = ViewportOptions { columns: Some(5), ..first_tenth(&analyzer, "main") };
    for (selection, shares, counts) in [
        (select(""), [50; 5], [10; 5]),
        (select("contains=a.A.odd"), [25; 5], [5; 5]),
        (select("from=24ms&to=64ms"), [0, 40, 50, 10, 0], [0, 8, 10, 2, 0]),
    ] {
        let view = timeline(&analyzer, &selection, &options).unwrap();
        assert_eq!((percent(&view, State::Lock), &view.rows[0].counts), (shares.to_vec(), &counts.to_vec()));
    }
}

#[test]
fn a_dense_column_counts_its_events_and_keeps_the_colour_of_a_rare_one() {
    let drawing = "
        0..700/10    main sample a.A.run
        700          main sample a.A.run;a.A$Rare.work
        710..2000/10 main sample a.A.run";
    let analyzer = Synthetic::sampled().draw(drawing).analyzer();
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

    let filtered = select("contains=a.A.work");
    assert!(step(&filtered, &lock, None).is_none());
    assert_eq!(step(&filtered, &lock, Some(Step::Previous)).unwrap().frames[0].name, "a.A.work");
    for id in ["", "x.y.z", &format!("{}.1.0", lock.row), &format!("{}9999999999999999999", lock.id)] {
        assert!(find(&all, EventOptions { id: Some(id.to_owned()), ..Default::default() }).is_none(), "{id}");
    }
}
