//! The flow's views, of traced calls and of samples.

use jetlag_analysis::request::{FlowCallOptions, FlowOptions, FlowOrder, FlowViewportOptions, Selection};
use jetlag_analysis::views::{Flow, FlowLane, Invocation};
use jetlag_analysis::{Analyzer, flow, flow_call, flow_viewport};
use jetlag_profile::{Nanos, TimeSpec};
use proptest::prelude::*;

use crate::support::*;

/// The start, end and method of each call in a script. Each character takes 10 ms: a letter enters that method,
/// `)` leaves one, and `.` works.
fn calls(script: &str) -> Vec<(i64, i64, char)> {
    let (mut open, mut calls) = (Vec::new(), Vec::new());
    for (step, time) in script.chars().zip((0..).step_by(10)) {
        if step.is_alphabetic() {
            open.push((time, step));
        } else if let Some((start, method)) = open.pop_if(|_| step == ')') {
            calls.push((start, time, method));
        }
    }
    calls
}

/// From a script for each thread.
fn traced(scripts: &[&str]) -> Analyzer {
    let longest = scripts.iter().map(|script| script.len()).max().unwrap();
    let chunk = Synthetic::new(0, 10 * longest as i64).describing("jetlag.Tracing").jvm(7, "a.Main");
    let chunk = scripts.iter().zip(1..).fold(chunk, |chunk, (script, number)| {
        chunk.draw_each(calls(script), |(start, end, method)| {
            format!("{start}+{} thread-{number} MethodTrace method=T.{method} ending=0", end - start)
        })
    });
    chunk.analyzer()
}

fn at(millis: u64) -> Option<TimeSpec> {
    Some(TimeSpec::Offset(Nanos(millis * MILLISECOND)))
}

fn report(analyzer: &Analyzer, selection: &Selection) -> Flow {
    flow(analyzer, selection, &FlowOptions { sort: FlowOrder::Name, ..FlowOptions::default() }).unwrap()
}

/// Each method's calls, and its base and cumulative milliseconds.
fn figures(analyzer: &Analyzer, selection: &Selection) -> Vec<(Option<u64>, u64, u64)> {
    report(analyzer, selection)
        .methods
        .iter()
        .map(|row| (row.calls, row.base_ns.unwrap() / MILLISECOND, row.cumulative_ns / MILLISECOND))
        .collect()
}

fn lane(analyzer: &Analyzer, options: FlowViewportOptions) -> FlowLane {
    flow_viewport(analyzer, &Selection::default(), &options).unwrap().lanes.remove(0)
}

#[test]
fn a_repetition_takes_the_time_of_its_calls_once() {
    let times = |script: &str, selection: &Selection| {
        let repetitions = report(&traced(&[script, script]), selection).repetitions;
        Vec::from_iter(repetitions.iter().map(|each| (each.runs, each.cumulative_ns / MILLISECOND)))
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
    assert_eq!(
        [row.p50_ns, row.p90_ns, row.p99_ns, row.mean_ns],
        [500, 900, 990, 595].map(|millis| Some(millis * MILLISECOND))
    );

    let call = |call: u32| -> Option<Invocation> {
        flow_call(&analyzer, &Selection::default(), &FlowCallOptions { call, estimate: false }).unwrap()
    };
    let slowest = call(row.slowest.as_ref().unwrap().id.0).unwrap();
    assert_eq!((slowest.thread.name.as_str(), slowest.ordinal, slowest.of), ("thread-2", Some(3), Some(100)));
    assert_eq!(
        [slowest.previous, slowest.next].map(|step| step.unwrap().place.stretch.start_ns),
        [20_000_000, 50_000_000]
    );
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
    let drawing = "
        0..20/10 main sample      a.A.run;a.A.first
        30       main sample      a.A.run;a.A.second
        40+60    main ThreadSleep a.A.run;a.A.second
        500      main sample      a.A.run";
    let analyzer = Synthetic::sampled().draw(drawing).analyzer();
    assert_eq!(figures(&analyzer, &Selection::default()), [(None, 30, 30), (None, 10, 110), (None, 70, 70)]);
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
        let script = format!("m{script}{}", ")".repeat(601));
        let analyzer = traced(&[&script]);
        let (zoom_from, zoom_to) = (at(from), at(from + length));
        let options = FlowViewportOptions { zoom_from, zoom_to, pixels: Some(pixels), levels: Some(512), lane: Some(0), fold, ..Default::default() };
        let lane = lane(&analyzer, options);
        prop_assert!(lane.stripes.len() as u32 <= (pixels + 3) * lane.levels);
        let crowds = lane.stripes.iter().filter(|stripe| stripe.crowd_levels > 0).map(|stripe| stripe.stretch);
        let groups: Vec<_> = crowds.chain(lane.markers.iter().filter(|each| each.is_folded).map(|each| each.stretch)).collect();
        for (start, end, _) in calls(&script) {
            let is_outside = end <= from as i64 || start >= (from + length) as i64;
            let [start, end] = [start, end].map(|millis| millis * MILLISECOND as i64);
            let is_drawn = lane.stripes.iter().any(|stripe| stripe.stretch.start_ns == start)
                || groups.iter().any(|group| group.start_ns <= start && end <= group.start_ns + group.duration_ns as i64);
            prop_assert!(is_drawn || is_outside);
        }
    }
}
