//! The arithmetic of the fidelity report, on recordings whose every number is known.

use std::ops::Range;

use jetlag_analysis::Analyzer;
use jetlag_analysis::request::{FlameOptions, Selection};
use jetlag_analysis::views::{DebugInformation, Fidelity, Flaw, Grade, Topic};

use crate::support::*;

/// A JVM that started 5 s before its recording, and is sampled every 10 ms.
fn jvm(pid: i64, processors: i64, period: &str) -> Synthetic {
    let count = [Extra::Number("effectiveCpuCount", processors)];
    Synthetic::new(pid - 1, 10_000)
        .jvm(pid, "a.Main")
        .event("jdk.ContainerConfiguration", 1, "main", "", &count)
        .setting("jdk.ExecutionSample", "period", "10 ms")
        .setting("jdk.ThreadCPULoad", "period", period)
        .setting("jdk.ThreadStart", "enabled", "true")
}

impl Synthetic {
    fn load(self, millis: i64, thread: &str, share: f32) -> Self {
        self.event(
            "jdk.ThreadCPULoad",
            millis,
            thread,
            "",
            &[Extra::Share("user", share), Extra::Share("system", 0.0)],
        )
    }

    /// With the recorder's own thread, which a real tick has too.
    fn tick(self, millis: i64, thread: &str, share: f32) -> Self {
        self.load(millis, thread, share).load(millis, "JFR Periodic Tasks", 0.001)
    }

    fn started(self, millis: i64, thread: &str) -> Self {
        self.event("jdk.ThreadStart", millis, thread, "", &[Extra::Thread("thread", thread)])
    }

    fn samples(self, thread: &str, millis: Range<i64>, step: usize) -> Self {
        millis.step_by(step).fold(self, |chunk, time| chunk.sample(time + 5, thread, "a.A.work"))
    }
}

fn report(analyzer: &Analyzer, selection: &Selection) -> Fidelity {
    jetlag_analysis::fidelity(analyzer, selection, &Default::default()).unwrap()
}

fn percent_missing(analyzer: &Analyzer, selection: &Selection) -> Option<u32> {
    report(analyzer, selection).missing_share.map(|share| (share * 100.0).round() as u32)
}

fn range(from: &str, to: &str) -> Selection {
    Selection { from: from.parse().ok(), to: to.parse().ok(), ..Selection::default() }
}

fn grade(report: &Fidelity, topic: Topic) -> Option<Grade> {
    report.checks.iter().find(|check| check.topic == topic).map(|check| check.grade)
}

#[test]
fn a_range_takes_its_own_readings_and_a_silent_tick_still_counts() {
    // Wholly sampled in the second second, idle for two, and a quarter sampled in the fifth.
    let chunk = jvm(1, 4, "1 s").tick(1_000, "w", 0.2).tick(2_000, "w", 0.25).tick(5_000, "w", 0.25);
    let analyzer = chunk.samples("w", 1_000..2_000, 10).samples("w", 4_000..5_000, 40).analyzer();
    let time = report(&analyzer, &Selection::default()).cpu_time.unwrap();
    assert_eq!((time.balance.cpu_ns, time.balance.missing_ns), (2_000 * MILLISECOND, 750 * MILLISECOND));
    let shares = [("0s", "3s"), ("4s", "4.4s"), ("6s", "9s")]
        .map(|(from, to)| percent_missing(&analyzer, &range(from, to)));
    assert_eq!(shares, [Some(0), Some(75), None]);
}

#[test]
fn a_compiler_thread_that_ends_twice_cuts_no_other_threads_reading_short() {
    let ends = [2_000, 6_000].into_iter();
    let chunk = ends.fold(jvm(1, 1, "20 s"), |chunk, time| chunk.load(time, "C2 CompilerThread1", 0.1));
    let analyzer = chunk.started(1_000, "w").load(5_000, "w", 1.0).samples("w", 1_000..5_000, 10).analyzer();
    let time = report(&analyzer, &Selection::default()).cpu_time.unwrap();
    assert_eq!((time.balance.cpu_ns, time.balance.missing_ns), (4_000 * MILLISECOND, 0));
}

#[test]
fn part_of_a_long_reading_keeps_to_what_one_processor_can_do() {
    let analyzer =
        jvm(1, 2, "10 s").started(0, "w").tick(10_000, "w", 0.5).samples("w", 0..5_000, 10).analyzer();
    assert_eq!(percent_missing(&analyzer, &Selection::default()), Some(50));
    assert_eq!(percent_missing(&analyzer, &range("0s", "5s")), Some(0));
    assert_eq!(percent_missing(&analyzer, &range("6s", "9s")), Some(100));
    assert!(report(&analyzer, &range("6s", "9s")).cpu_time.unwrap().is_rough);
}

#[test]
fn a_lifelong_average_is_believed_only_of_threads_that_are_seen_to_work() {
    let chunk = jvm(1, 1, "10 s").tick(10_000, "busy", 0.5).load(10_000, "once busy", 0.3);
    let analyzer = chunk.samples("busy", 0..10_000, 40).analyzer();
    assert_eq!(percent_missing(&analyzer, &Selection::default()), Some(50));
    assert!(report(&analyzer, &Selection::default()).cpu_time.unwrap().is_rough);
}

#[test]
fn brief_threads_make_up_for_each_other_and_a_starved_one_hides_nothing() {
    // Each runs for half a period, so every other one has a sample.
    let brief = (0..200).fold(jvm(1, 1, "10 s"), |chunk, number| {
        let (name, start) = (format!("brief-{number}"), number * 15);
        let chunk = chunk.started(start, &name).load(start + 5, &name, 1.0);
        if number % 2 == 0 { chunk.sample(start + 2, &name, "a.A.work") } else { chunk }
    });
    assert_eq!(percent_missing(&brief.analyzer(), &Selection::default()), Some(0));

    let chunk = jvm(1, 1, "10 s").started(0, "starved").started(0, "native").tick(10_000, "starved", 0.5);
    let analyzer = chunk.load(10_000, "native", 0.5).samples("starved", 0..10_000, 10).analyzer();
    let report = report(&analyzer, &Selection::default());
    assert!(report.missing_share.unwrap() > 0.4, "{report:?}");
    assert_eq!(grade(&report, Topic::SurplusSamples), Some(Grade::Warning));
}

#[test]
fn each_jvm_has_its_own_processors_and_the_graph_can_show_what_both_miss() {
    let busy = |pid: i64, processors: i64, step: usize| {
        let chunk =
            jvm(pid, processors, "10 s").started(1_000, "w").load(9_000, "w", 1.0 / processors as f32);
        chunk.samples("w", 1_000..9_000, step).bytes()
    };
    let analyzer = analyzer_of(&[&busy(1, 2, 10), &busy(2, 16, 20)]);
    let threads = report(&analyzer, &Selection::default()).cpu_time.unwrap().threads;
    assert_eq!(Vec::from_iter(threads.iter().map(|row| (row.jvm, row.missing_share))), [(1, 0.5), (0, 0.0)]);

    let options = FlameOptions { missing: true, ..FlameOptions::default() };
    let flame = jetlag_analysis::flame(&analyzer, &Selection::default(), &options).unwrap();
    assert_eq!((flame.missing, flame.root), (4_000 * MILLISECOND, 16_000 * MILLISECOND));
    let last = &flame.methods[*flame.blocks.method.last().unwrap() as usize];
    assert_eq!((last.name.as_str(), flame.blocks.total.last()), ("[no sample]", Some(&flame.missing)));
}

#[test]
fn an_unstated_container_limit_is_found_from_the_jvms_whole_load() {
    let whole = ["jvmUser", "jvmSystem", "machineTotal"].map(|name| Extra::Share(name, 0.25 / 64.0));
    let analyzer = Synthetic::sampled()
        .event("jdk.CPUInformation", 0, "main", "", &[Extra::Number("hwThreads", 64)])
        .event("jdk.CPULoad", 5_000, "main", "", &whole)
        .started(0, "w")
        .load(10_000, "w", 0.5 / 4.0)
        .samples("w", 0..10_000, 40)
        .analyzer();
    let report = report(&analyzer, &Selection::default());
    assert_eq!((report.jvms[0].processors, report.jvms[0].processors_guessed), (Some(4), true));
    assert_eq!(report.missing_share, Some(0.5));
}

#[test]
fn flawed_samples_are_counted_by_reason_and_each_warning_has_its_remedy() {
    let sample = |chunk: Synthetic, stack: &str, failed: bool, biased: bool| {
        let fields = [
            Extra::Millis("samplingPeriod", 10),
            Extra::Flag("failed", failed),
            Extra::Flag("biased", biased),
        ];
        chunk.event("jdk.CPUTimeSample", 1, "w", stack, &fields)
    };
    let chunk = sample(sample(jvm(1, 1, "10 s"), "a.A.work", false, true), "", true, false);
    let analyzer = sample(sample(chunk, "…a.A.deep;a.A.work", false, false), "!unknown_Java", false, false)
        .event("jdk.CPUTimeSamplesLost", 2, "w", "", &[Extra::Number("lostSamples", 6)])
        .event("jdk.CPUTimeSamplesLost", 2, "other", "", &[Extra::Number("lostSamples", 90)])
        .event("jdk.DataLoss", 3, "w", "", &[Extra::Number("amount", 2048)])
        .analyzer();
    let report = report(&analyzer, &Selection { thread: Some("^w$".into()), ..Selection::default() });
    let flaws = report.flaws.iter().map(|row| (row.flaw, row.reason.as_str(), row.samples, row.share));
    let expected = [
        (Flaw::Lost, "the JVM's queue was full", 6, 0.6),
        (Flaw::Failed, "no reason given", 1, 0.1),
        (Flaw::Failed, "unknown_Java", 1, 0.1),
        (Flaw::Biased, "taken at a safepoint", 1, 0.1),
        (Flaw::CutOff, "deeper than the limit", 1, 0.1),
    ];
    assert_eq!(Vec::from_iter(flaws), expected);
    assert_eq!((report.dropped_bytes, report.missing_share), (2048, None));
    assert_eq!(report.jvms[0].debug_information, DebugInformation::Unknown);
    let warned = report.checks.iter().filter(|check| check.grade >= Grade::Warning);
    assert_eq!((warned.filter(|check| check.remedy.is_some()).count(), report.warnings.len()), (7, 7));
}

#[test]
fn percentages_carry_an_interval_that_narrows_with_more_samples() {
    let profile = |each: i64| {
        let chunk = (0..each).fold(Synthetic::sampled(), |chunk, time| chunk.sample(time, "w", "a.A.other"));
        chunk.samples("w", 0..each, 1).analyzer()
    };
    let (few, many, all) = (profile(50), profile(5_000), Selection::default());
    let lowest =
        |analyzer: &Analyzer| (top_of(analyzer, &all).rows[0].intervals.unwrap().total.low * 1e3).round();
    assert_eq!([lowest(&few), lowest(&many)], [404.0, 490.0]);
    let grades = [few, many].map(|analyzer| grade(&report(&analyzer, &all), Topic::SampleCount));
    assert_eq!(grades, [Some(Grade::Warning), Some(Grade::Good)]);
}

#[test]
fn async_profilers_unmarked_cut_is_found_by_its_depth() {
    let chunk = Synthetic::new(0, 10_000).describing("profiler.Log");
    let chunk = chunk.setting("jdk.ActiveRecording", "jstackdepth", "3").sample(1, "w", "a.A.b;a.A.c;a.A.d");
    let analyzer = chunk.sample(2, "w", "a.A.a;a.A.b").analyzer();
    assert_eq!(
        stacks(&analyzer, &Selection::default()),
        ["[truncated];a.A.b;a.A.c;a.A.d 1", "a.A.a;a.A.b 1"]
    );
    assert!(report(&analyzer, &Selection::default()).warnings.concat().contains("asprof -j"));
}

#[test]
fn stacks_cut_at_several_depths_give_the_deepest() {
    let stacks = ["…a.A.b", "…a.A.b;a.A.c;a.A.d", "…a.A.c;a.A.d"];
    let chunk =
        (1..).zip(stacks).fold(Synthetic::sampled(), |chunk, (at, stack)| chunk.sample(at, "w", stack));
    let warnings = report(&chunk.analyzer(), &Selection::default()).warnings.concat();
    assert!(warnings.contains("cut at 3 frames"), "{warnings}");
}

#[test]
fn a_hotspot_costs_what_its_samples_show_and_names_the_unsampled_rest() {
    // The thread uses a whole core for the eight seconds between its first reading and its last, and one sample in ten is taken.
    let chunk = (1..=9).fold(jvm(1, 1, "1 s"), |chunk, second| chunk.tick(second * 1_000, "w", 1.0));
    let analyzer = chunk.samples("w", 1_000..9_000, 100).analyzer();
    let view = jetlag_analysis::explain(&analyzer, &Selection::default()).unwrap();
    let hotspot = view.findings.iter().find(|finding| finding.title == "CPU hotspot in A.work").unwrap();
    assert_eq!(hotspot.cost_ns, 800 * MILLISECOND);
    assert!(
        ["ran for 800 ms", "another 7.20 s"].iter().all(|part| hotspot.detail.contains(part)),
        "{hotspot:?}"
    );
}
