//! The arithmetic of the fidelity report.

use jetlag_analysis::Analyzer;
use jetlag_analysis::request::FlameOptions;
use jetlag_analysis::views::{DebugInformation, Fidelity, Flaw, Grade, Topic};

use crate::support::*;

/// A JVM that started 5 s before its recording, is sampled every 10 ms, and has its threads' loads read every `period`.
fn jvm(pid: i64, processors: i64, period: &str) -> Synthetic {
    Synthetic::new(pid - 1, 10_000)
        .jvm(pid, "a.Main")
        .draw(format!("1 main ContainerConfiguration effectiveCpuCount={processors}"))
        .setting("jdk.ExecutionSample", "period", "10 ms")
        .setting("jdk.ThreadCPULoad", "period", period)
        .setting("jdk.ThreadStart", "enabled", "true")
}

/// The load of the recorder's own thread, which marks a periodic reading.
fn tick(millis: i64) -> String {
    format!("{millis} 'JFR Periodic Tasks' ThreadCPULoad user=0.001 system=0.0")
}

fn report(analyzer: &Analyzer, selection: &str) -> Fidelity {
    jetlag_analysis::fidelity(analyzer, &select(selection), &Default::default()).unwrap()
}

/// The milliseconds of CPU time, and those of them that have no sample.
fn balance(analyzer: &Analyzer, selection: &str) -> Option<(u64, u64)> {
    let report = report(analyzer, selection);
    assert_eq!(report.missing_share.is_some(), report.cpu_time.is_some());
    let balance = report.cpu_time?.balance;
    assert_eq!(report.missing_share, Some(balance.missing_ns as f64 / balance.cpu_ns as f64));
    let millis = |nanos: u64| (nanos + MILLISECOND / 2) / MILLISECOND;
    Some((millis(balance.cpu_ns), millis(balance.missing_ns)))
}

/// The checks that are a warning or worse.
fn warnings(report: &Fidelity) -> Vec<(Topic, Grade)> {
    let checks = report.checks.iter().filter(|check| check.grade >= Grade::Warning);
    checks.map(|check| (check.topic, check.grade)).collect()
}

#[test]
fn a_range_takes_its_own_readings_and_a_silent_tick_still_counts() {
    // Wholly sampled in the second second, idle for two, and a quarter sampled in the fifth.
    let drawing = "
        1000          w ThreadCPULoad user=0.2  system=0.0
        1005..2000/10 w sample a.A.work
        2000          w ThreadCPULoad user=0.25 system=0.0
        4005..5000/40 w sample a.A.work
        5000          w ThreadCPULoad user=0.25 system=0.0";
    let analyzer = jvm(1, 4, "1 s").draw(drawing).draw_each([1_000, 2_000, 5_000], tick).analyzer();
    assert_eq!(
        ["", "from=0s&to=3s", "from=4s&to=4.4s", "from=6s&to=9s"].map(|range| balance(&analyzer, range)),
        [Some((2_000, 750)), Some((1_000, 0)), Some((400, 300)), None]
    );
}

#[test]
fn a_compiler_thread_that_ends_twice_cuts_no_other_threads_reading_short() {
    let drawing = "
        1000          w                    ThreadStart thread=w
        1005..5000/10 w                    sample a.A.work
        2000          'C2 CompilerThread1' ThreadCPULoad user=0.1 system=0.0
        5000          w                    ThreadCPULoad user=1.0 system=0.0
        6000          'C2 CompilerThread1' ThreadCPULoad user=0.1 system=0.0";
    assert_eq!(balance(&jvm(1, 1, "20 s").draw(drawing).analyzer(), ""), Some((4_000, 0)));
}

#[test]
fn part_of_a_long_reading_keeps_to_what_one_processor_can_do() {
    let drawing = "
        0          w ThreadStart thread=w
        5..5000/10 w sample a.A.work
        10000      w ThreadCPULoad user=0.5 system=0.0";
    let analyzer = jvm(1, 2, "10 s").draw(drawing).draw(tick(10_000)).analyzer();
    assert_eq!(
        ["", "from=0s&to=5s", "from=6s&to=9s"].map(|range| balance(&analyzer, range)),
        [Some((10_000, 5_000)), Some((5_000, 0)), Some((3_000, 3_000))]
    );
    assert!(report(&analyzer, "from=6s&to=9s").cpu_time.unwrap().is_rough);
}

#[test]
fn a_lifelong_average_is_believed_only_of_threads_that_are_seen_to_work() {
    let drawing = "
        5..10000/40 busy        sample a.A.work
        10000       busy        ThreadCPULoad user=0.5 system=0.0
        10000       'once busy' ThreadCPULoad user=0.3 system=0.0";
    let analyzer = jvm(1, 1, "10 s").draw(drawing).draw(tick(10_000)).analyzer();
    // Half of the 9,960 ms from the first sample to the last, of which 2,500 ms were sampled.
    assert_eq!(balance(&analyzer, ""), Some((4_980, 2_480)));
    assert!(report(&analyzer, "").cpu_time.unwrap().is_rough);
}

#[test]
fn brief_threads_make_up_for_each_other() {
    // Each runs for half a period, so every other one has a sample.
    let analyzer = jvm(1, 1, "10 s")
        .draw_each(0..200, |n| format!("{} brief-{n} ThreadStart thread=brief-{n}", n * 15))
        .draw_each((0..200).step_by(2), |n| format!("{} brief-{n} sample a.A.work", n * 15 + 2))
        .draw_each(0..200, |n| format!("{} brief-{n} ThreadCPULoad user=1.0 system=0.0", n * 15 + 5))
        .analyzer();
    assert_eq!(balance(&analyzer, ""), Some((1_000, 0)));
}

#[test]
fn the_surplus_samples_of_a_starved_thread_hide_nothing() {
    let drawing = "
        0           starved ThreadStart thread=starved
        0           native  ThreadStart thread=native
        5..10000/10 starved sample a.A.work
        10000       starved ThreadCPULoad user=0.5 system=0.0
        10000       native  ThreadCPULoad user=0.5 system=0.0";
    let analyzer = jvm(1, 1, "10 s").draw(drawing).draw(tick(10_000)).analyzer();
    // Chance may explain two standard errors of the 1,000 samples, or 632 ms, and no more.
    assert_eq!(balance(&analyzer, ""), Some((10_000, 5_000 - 632)));
    assert_eq!(
        warnings(&report(&analyzer, "")),
        [(Topic::MissingTime, Grade::Poor), (Topic::SurplusSamples, Grade::Warning)]
    );
}

#[test]
fn each_jvm_has_its_own_processors_and_the_graph_can_show_what_both_miss() {
    let busy = |pid: i64, processors: i64, load: f32, step: i64| {
        let drawing = format!(
            "1000              w ThreadStart thread=w
             1005..9000/{step} w sample a.A.work
             9000              w ThreadCPULoad user={load} system=0.0"
        );
        jvm(pid, processors, "10 s").draw(drawing).bytes()
    };
    let analyzer = analyzer_of(&[&busy(1, 2, 0.5, 10), &busy(2, 16, 0.0625, 20)]);
    let threads = report(&analyzer, "").cpu_time.unwrap().threads;
    assert_eq!(Vec::from_iter(threads.iter().map(|row| (row.jvm, row.missing_share))), [(1, 0.5), (0, 0.0)]);

    let options = FlameOptions { missing: true, ..FlameOptions::default() };
    let flame = jetlag_analysis::flame(&analyzer, &select(""), &options).unwrap();
    assert_eq!((flame.missing, flame.root), (4_000 * MILLISECOND, 16_000 * MILLISECOND));
    let last = &flame.methods[*flame.blocks.method.last().unwrap() as usize];
    assert_eq!((last.name.as_str(), flame.blocks.total.last()), ("[no sample]", Some(&flame.missing)));
}

#[test]
fn an_unstated_container_limit_is_found_from_the_jvms_whole_load() {
    // Half a core, as a share of the machine's 64 processors and of the container's four.
    let drawing = "
        0           main CPUInformation hwThreads=64
        0           w    ThreadStart thread=w
        5..10000/40 w    sample a.A.work
        5000        main CPULoad jvmUser=0.00390625 jvmSystem=0.00390625 machineTotal=0.00390625
        10000       w    ThreadCPULoad user=0.125 system=0.0";
    let report = report(&Synthetic::sampled().draw(drawing).analyzer(), "");
    assert_eq!((report.jvms[0].processors, report.jvms[0].processors_guessed), (Some(4), true));
    assert_eq!(report.missing_share, Some(0.5));
}

#[test]
fn flawed_samples_are_counted_by_reason_and_each_warning_has_its_remedy() {
    let drawing = "
        1 w     CPUTimeSample a.A.work           samplingPeriod=10ms failed=false biased=true
        1 w     CPUTimeSample                    samplingPeriod=10ms failed=true  biased=false
        1 w     CPUTimeSample …a.A.deep;a.A.work samplingPeriod=10ms failed=false biased=false
        1 w     CPUTimeSample !unknown_Java      samplingPeriod=10ms failed=false biased=false
        2 w     CPUTimeSamplesLost lostSamples=6
        2 other CPUTimeSamplesLost lostSamples=90
        3 w     DataLoss amount=2048";
    let report = report(&jvm(1, 1, "10 s").draw(drawing).analyzer(), "thread=^w$");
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
    let [few, many] = [50, 5_000].map(|each| {
        let half = |method| format!("0..{each}/1 w sample {method}");
        Synthetic::sampled().draw_each(["a.A.other", "a.A.work"], half).analyzer()
    });
    let lowest = |analyzer| (top_of(analyzer, "").rows[0].intervals.unwrap().total.low * 1e3).round();
    assert_eq!([&few, &many].map(lowest), [404.0, 490.0]);
    let grade = |analyzer| {
        report(analyzer, "").checks.iter().find(|check| check.topic == Topic::SampleCount).unwrap().grade
    };
    assert_eq!([&few, &many].map(grade), [Grade::Warning, Grade::Good]);
}

#[test]
fn stacks_cut_at_several_depths_give_the_deepest() {
    let drawing = "
        1 w sample …a.A.b
        2 w sample …a.A.b;a.A.c;a.A.d
        3 w sample …a.A.c;a.A.d";
    let warnings = report(&Synthetic::sampled().draw(drawing).analyzer(), "").warnings.concat();
    assert!(warnings.contains("cut at 3 frames"), "{warnings}");
}

#[test]
fn a_hotspot_costs_what_its_samples_show_and_names_the_unsampled_rest() {
    // The thread uses a whole core for the eight seconds between its first reading and its last, and one sample in ten is taken.
    let drawing = "
        1000..10000/1000 w ThreadCPULoad user=1.0 system=0.0
        1005..9000/100   w sample a.A.work";
    let analyzer = jvm(1, 1, "1 s").draw(drawing).draw_each((1_000..10_000).step_by(1_000), tick).analyzer();
    let view = jetlag_analysis::explain(&analyzer, &select("")).unwrap();
    let hotspot = view.findings.iter().find(|finding| finding.title == "CPU hotspot in A.work").unwrap();
    assert_eq!(hotspot.cost_ns, 800 * MILLISECOND);
    assert!(
        ["ran for 800 ms", "another 7.20 s"].iter().all(|part| hotspot.detail.contains(part)),
        "{hotspot:?}"
    );
}
