//! The flow's views, on traces and samples whose every number is known.

use jetlag_analysis::request::{FlowCallOptions, FlowOptions, FlowOrder, FlowViewportOptions, Selection};
use jetlag_analysis::views::{Flow, FlowLane, Invocation};
use jetlag_analysis::{Analyzer, flow, flow_call, flow_viewport};
use jetlag_profile::{
    Call, Jvm, JvmId, Method, Nanos, Origin, Profile, Thread, TimeRange, TimeSpec, Timestamp,
};
use proptest::prelude::*;

use crate::support::Extra::Millis;
use crate::support::*;

/// A script for each thread. Each character takes 10 ns: a letter enters that method, `)` leaves one, and `.` works.
fn traced(scripts: &[&str]) -> Analyzer {
    let mut profile = Profile::default();
    let class = profile.symbols.string("T");
    for (script, java_id) in scripts.iter().zip(1..) {
        let name = profile.symbols.string(&format!("thread-{java_id}"));
        let thread = profile.threads.intern(Thread {
            jvm: JvmId::default(),
            name,
            java_id,
            os_id: 1,
            is_virtual: false,
        });
        let mut open = Vec::new();
        for (step, time) in script.chars().zip((0..).step_by(10).map(Timestamp)) {
            if step.is_alphabetic() {
                let name = profile.symbols.string(&step.to_string());
                open.push((
                    time,
                    profile.symbols.methods.intern(Method { class, name, origin: Origin::Java }),
                ));
            } else if let Some((start, method)) = open.pop_if(|_| step == ')') {
                profile.trace.calls.push(Call {
                    start,
                    duration: time.since(start),
                    thread,
                    method,
                    ..Call::default()
                });
            }
        }
    }
    let end = Timestamp(10 * scripts.iter().map(|script| script.len()).max().unwrap() as i64);
    profile.jvms.push(Jvm { recorded: vec![TimeRange { start: Timestamp(0), end }], ..Jvm::default() });
    Analyzer::new(profile)
}

fn at(nanos: u64) -> Option<TimeSpec> {
    Some(TimeSpec::Offset(Nanos(nanos)))
}

fn report(analyzer: &Analyzer, selection: &Selection) -> Flow {
    flow(analyzer, selection, &FlowOptions { sort: FlowOrder::Name, ..FlowOptions::default() }).unwrap()
}

/// Each method's calls, base time and cumulative time.
fn figures(analyzer: &Analyzer, selection: &Selection) -> Vec<(Option<u64>, u64, u64)> {
    report(analyzer, selection)
        .methods
        .iter()
        .map(|row| (row.calls, row.base_ns.unwrap(), row.cumulative_ns))
        .collect()
}

fn lane(analyzer: &Analyzer, options: FlowViewportOptions) -> FlowLane {
    flow_viewport(analyzer, &Selection::default(), &options).unwrap().lanes.remove(0)
}

#[test]
fn a_repetition_takes_the_time_of_its_calls_once() {
    let times = |script: &str, selection: &Selection| {
        let repetitions = report(&traced(&[script, script]), selection).repetitions;
        Vec::from_iter(repetitions.iter().map(|each| (each.runs, each.cumulative_ns)))
    };
    let all = Selection::default();
    assert_eq!(times("a.)......a.)......a.)", &all), [(2, 2 * 60)], "now and then");
    assert_eq!(times("ba.)......a.))", &all), [(2, 2 * 40)], "in a caller that rests");
    assert_eq!(times("aaa.)a.))aa.)a.)))", &all), [(6, 2 * 140)], "in recursion");
    let part = Selection { from: at(10), to: at(100), ..all };
    assert_eq!(times("a.)......a.)......a.)", &part), [(2, 2 * 20)], "in a range");
}

#[test]
fn recursion_counts_once_and_a_range_takes_its_part_of_a_call() {
    let analyzer = traced(&["a.ba..)).)", "b)"]);
    assert_eq!(figures(&analyzer, &Selection::default()), [(Some(2), 70, 90), (Some(2), 30, 60)]);
    let selection = Selection { from: at(10), to: at(40), thread: Some("-1".into()), ..Selection::default() };
    assert_eq!(figures(&analyzer, &selection), [(Some(2), 20, 30), (Some(1), 10, 20)]);
    assert!(
        report(&analyzer, &Selection { thread: Some("none".into()), ..Selection::default() })
            .evidence
            .is_some()
    );
}

#[test]
fn percentiles_are_of_real_calls_and_steps_go_through_all_threads_in_time_order() {
    let growing: String = (0..99).map(|work| format!("q{})", ".".repeat(work))).collect();
    let analyzer = traced(&[&growing, &format!("...q{})", ".".repeat(999))]);
    let [row] = &report(&analyzer, &Selection::default()).methods[..] else { panic!() };
    assert_eq!([row.p50_ns, row.p90_ns, row.p99_ns, row.mean_ns], [500, 900, 990, 595].map(Some));

    let call = |call: u32| -> Option<Invocation> {
        flow_call(&analyzer, &Selection::default(), &FlowCallOptions { call, estimate: false }).unwrap()
    };
    let slowest = call(row.slowest.as_ref().unwrap().id.0).unwrap();
    assert_eq!((slowest.thread.name.as_str(), slowest.ordinal, slowest.of), ("thread-2", Some(3), Some(100)));
    assert_eq!([slowest.previous, slowest.next].map(|step| step.unwrap().place.stretch.start_ns), [20, 50]);
    assert!(call(100).is_none());
}

#[test]
fn a_fold_names_what_it_holds_and_opens_as_its_rounds_grow() {
    let analyzer = traced(&[&format!("m{})", format!("h{})", "q.)".repeat(40)).repeat(50))]);
    let markers = |zoom_to: Option<TimeSpec>| {
        let lane =
            lane(&analyzer, FlowViewportOptions { fold: true, zoom_to, ..FlowViewportOptions::default() });
        let markers = lane.markers.iter();
        markers
            .map(|each| (each.rounds.count, each.is_folded, each.holds.as_ref().map(|inner| inner.count)))
            .collect::<Vec<_>>()
    };
    assert_eq!(markers(None), [(50, true, Some(40))]);
    assert_eq!(markers(at(1_200)), [(50, false, Some(40)), (40, true, None)]);
    assert_eq!(markers(at(300)), [(50, false, Some(40)), (40, false, None)]);
    let found = report(&analyzer, &Selection::default()).repetitions;
    assert_eq!(found.iter().map(|each| (each.count, each.runs)).collect::<Vec<_>>(), [(50, 1), (40, 50)]);
}

#[test]
fn a_slow_round_is_not_hidden_by_its_quick_neighbours() {
    let analyzer = traced(&[&format!("{0}q{1}){0}", "q)".repeat(500), ".".repeat(2_000))]);
    let is_folded = |margin: u64, call: Option<u32>| {
        let (zoom_from, zoom_to) = (at(10_000 - margin), at(30_000 + margin));
        let options = FlowViewportOptions { fold: true, zoom_from, zoom_to, call, ..Default::default() };
        lane(&analyzer, options).markers[0].is_folded
    };
    assert_eq!(
        [is_folded(100, None), is_folded(1_000, None), is_folded(1_000, Some(500))],
        [false, true, false]
    );
}

#[test]
fn consecutive_samples_become_one_call_and_a_long_gap_ends_it() {
    let stacks =
        [(0, "a.A.run;a.A.first"), (10, "a.A.run;a.A.first"), (30, "a.A.run;a.A.second"), (500, "a.A.run")];
    let recording = stacks
        .into_iter()
        .fold(Synthetic::sampled(), |chunk, (time, stack)| chunk.sample(time, "main", stack));
    let recording =
        recording.event("jdk.ThreadSleep", 40, "main", "a.A.run;a.A.second", &[Millis("duration", 60)]);
    let analyzer = analyzer_of(&[&recording.bytes()]);
    let expected =
        [(30, 30), (10, 110), (70, 70)].map(|(base, all)| (None, base * MILLISECOND, all * MILLISECOND));
    assert_eq!(figures(&analyzer, &Selection::default()), expected);
    let estimate = report(&analyzer, &Selection::default());
    assert!(
        !estimate.exact && estimate.repetitions.is_empty() && estimate.methods[1].max_ns == 100 * MILLISECOND
    );
}

proptest! {
    #![proptest_config(property_config(200))]

    #[test]
    fn a_viewport_covers_every_call_in_it_with_few_stripes(
        script in "[ab.))]{0,600}",
        (from, length) in (0..3_000u64, 1..6_000u64),
        pixels in 1..300u32,
        fold: bool,
    ) {
        let analyzer = traced(&[&format!("m{script}{}", ")".repeat(601))]);
        let (zoom_from, zoom_to) = (at(from), at(from + length));
        let options = FlowViewportOptions { zoom_from, zoom_to, pixels: Some(pixels), levels: Some(512), lane: Some(0), fold, ..Default::default() };
        let lane = lane(&analyzer, options);
        prop_assert!(lane.stripes.len() as u32 <= (pixels + 3) * lane.levels);
        let crowds = lane.stripes.iter().filter(|stripe| stripe.crowd_levels > 0).map(|stripe| stripe.stretch);
        let groups: Vec<_> = crowds.chain(lane.markers.iter().filter(|each| each.is_folded).map(|each| each.stretch)).collect();
        for call in &analyzer.profile().trace.calls {
            let (start, end) = (call.start.0, call.start.plus(call.duration).0);
            let is_drawn = lane.stripes.iter().any(|stripe| stripe.stretch.start_ns == start)
                || groups.iter().any(|group| group.start_ns <= start && end <= group.start_ns + group.duration_ns as i64);
            prop_assert!(is_drawn || end <= from as i64 || start >= (from + length) as i64);
        }
    }
}

#[test]
fn the_jdks_counts_of_a_class_that_two_loaders_have_add_up() {
    let counts = [(1, 1_000), (1, 10), (9, 2_000), (9, 20)];
    let chunk = counts.into_iter().fold(Synthetic::sampled(), |chunk, (millis, calls)| {
        let fields = [Extra::Number("invocations", calls), Millis("average", 1)];
        chunk.event("jdk.MethodTiming", millis, "main", "", &fields)
    });
    let file = file_with(&chunk.bytes());
    assert_eq!(json("flow", file.path())["methods"][0]["calls"], 2_020);
}
