//! Which events each kind is made from, and what they weigh.

use jetlag_analysis::request::Selection;
use jetlag_analysis::views::{EvidenceStatus, Unit};
use jetlag_profile::Kind;

use crate::support::Extra::{Class, Millis, Number, State, Text};
use crate::support::{MILLISECOND, Synthetic, analyzer_of, kind, stacks, top_of};

const READ: &str = "a.Client.call;sun.nio.ch.SocketDispatcher.read0;libc.so!read";
const IDLE: &str = "java.util.concurrent.ThreadPoolExecutor.getTask;jdk.internal.misc.Unsafe.park";

fn async_profiler(start_millis: i64) -> Synthetic {
    Synthetic::new(start_millis, 10_000).describing("profiler.Log")
}

fn async_profiler_in(mode: &str, interval: &str) -> Synthetic {
    async_profiler(0).jvm(7, "a.Main").setting("jdk.ActiveRecording", "event", mode).setting(
        "jdk.ExecutionSample",
        "interval",
        interval,
    )
}

#[test]
fn a_sample_weighs_the_period_in_force_at_its_time() {
    let recording = Synthetic::sampled().sample(1_000, "main", "a.A.early").setting_at(
        2_000,
        "jdk.ExecutionSample",
        "period",
        "1 ns",
    );
    let analyzer = recording.sample(3_000, "main", "a.A.late").analyzer();
    assert_eq!(stacks(&analyzer, &kind(Kind::Cpu)), ["a.A.early 10ms", "a.A.late 1ms"]);
    assert_eq!(top_of(&analyzer, &kind(Kind::Cpu)).scope.period_ns, None);
}

#[test]
fn samples_without_a_period_are_counted_alone_and_left_out_beside_others() {
    let known = Synthetic::sampled().sample(1, "main", "a.A.known").bytes();
    let silent = Synthetic::new(1, 10_000).jvm(8, "a.Main").sample(1, "main", "a.A.unknown").bytes();
    let misses = async_profiler_in("cache-misses", "1000")
        .sample_in("STATE_DEFAULT", 1, "main", "a.A.unknown")
        .bytes();
    for unknown in [&silent, &misses] {
        let top = top_of(&analyzer_of(&[unknown]), &kind(Kind::Cpu));
        assert_eq!((top.scope.unit, top.scope.total), (Unit::Samples, 1));
        assert!(top.scope.notes.iter().any(|note| note.contains("counts of samples")));
    }
    let both = analyzer_of(&[&known, &silent]);
    assert_eq!(stacks(&both, &kind(Kind::Cpu)), ["a.A.known 10ms"]);
    assert_eq!(
        top_of(&both, &kind(Kind::Cpu)).scope.notes[0],
        "Left out for lack of a sampling period: 1 sample of 1 JVM (pid 8). Select only those, to see them as counts."
    );
    let only_unknown = Selection { contains: vec!["a.A.unknown".into()], ..kind(Kind::Cpu) };
    assert_eq!(stacks(&both, &only_unknown), ["a.A.unknown 1"]);
}

#[test]
fn openj9_has_no_settings_no_duration_and_describes_itself_once() {
    let first =
        Synthetic::new(0, 0).jvm_named("Eclipse OpenJ9 VM", 7, "a.Main").sample(4_000, "main", "a.A.work");
    let second = Synthetic::new(4_500, 0).sample(9_000, "main", "a.A.work");
    let analyzer = analyzer_of(&[&[first.bytes(), second.bytes()].concat()]);
    assert_eq!(stacks(&analyzer, &kind(Kind::Cpu)), ["a.A.work 20ms"]);
    let summary = jetlag_analysis::summary(&analyzer);
    assert_eq!((summary.jvms.len(), summary.duration_ns / MILLISECOND), (1, 9_000));
}

#[test]
fn wall_mode_holds_for_later_chunks_that_repeat_no_settings() {
    let first = async_profiler_in("wall", "0").sample(1, "main", "a.A.compute");
    let second = async_profiler(10_000).sample_in("STATE_SLEEPING", 10_001, "main", READ).sample_in(
        "STATE_SLEEPING",
        10_001,
        "pool-1",
        IDLE,
    );
    let analyzer = analyzer_of(&[&[first.bytes(), second.bytes()].concat()]);
    let read = "a.Client.call;sun.nio.ch.SocketDispatcher.read0 50ms";
    assert_eq!(stacks(&analyzer, &kind(Kind::Wall)), ["a.A.compute 50ms", read]);
    assert_eq!(stacks(&analyzer, &kind(Kind::Cpu)), ["a.A.compute 50ms"]);
    assert_eq!(stacks(&analyzer, &kind(Kind::Io)), [read]);
    assert_eq!(top_of(&analyzer, &kind(Kind::Wall)).scope.hidden_idle, 50 * MILLISECOND);
    assert_eq!(
        top_of(&analyzer, &Selection { idle: true, ..kind(Kind::Wall) }).scope.total,
        150 * MILLISECOND
    );
}

#[test]
fn each_hidden_figure_is_what_its_own_switch_adds() {
    let analyzer = async_profiler_in("wall", "0")
        .sample(1, "main", "a.A.compute")
        .sample(1, "GC Thread#0", "libjvm.so!collect")
        .sample_in("STATE_SLEEPING", 1, "GC Thread#1", "libjvm.so!park")
        .analyzer();
    let user = top_of(&analyzer, &kind(Kind::Wall)).scope;
    let hidden = [user.hidden_idle, user.hidden_jvm_threads, user.hidden_idle_jvm_threads];
    assert_eq!(hidden, [0, 50 * MILLISECOND, 50 * MILLISECOND]);
    let expert = Selection { view: jetlag_analysis::request::ViewMode::Expert, ..kind(Kind::Wall) };
    assert_eq!(top_of(&analyzer, &expert).scope.total, user.total + user.hidden_jvm_threads);
}

#[test]
fn cpu_and_wall_samples_in_one_event_type_are_told_apart() {
    let analyzer = async_profiler_in("cpu", "2000000")
        .setting("jdk.ExecutionSample", "wall", "100000000")
        .sample_in("STATE_DEFAULT", 1, "main", "a.A.compute")
        .sample_in("STATE_RUNNABLE", 2, "main", "a.A.compute")
        .analyzer();
    let row = &top_of(&analyzer, &kind(Kind::Wall)).rows[0];
    assert_eq!((row.figures.total, row.cpu.unwrap().total), (100 * MILLISECOND, 2 * MILLISECOND));
}

#[test]
fn a_run_of_wall_samples_counts_each_and_is_cut_by_a_range() {
    let run = [State("STATE_SLEEPING"), Number("samples", 100)];
    let analyzer = async_profiler_in("wall", "20000000")
        .event("profiler.WallClockSample", 1_000, "main", READ, &run)
        .analyzer();
    let whole = top_of(&analyzer, &kind(Kind::Wall)).scope;
    assert_eq!((whole.total, whole.samples), (2_000 * MILLISECOND, 100));
    let part = top_of(&analyzer, &Selection { to: "1.5s".parse().ok(), ..kind(Kind::Wall) }).scope;
    assert_eq!((part.total, part.samples), (500 * MILLISECOND, 25));
    assert_eq!(
        top_of(&analyzer, &kind(Kind::Cpu)).scope.evidence.unwrap().status,
        EvidenceStatus::NotRecorded
    );
}

#[test]
fn a_better_source_displaces_another_only_in_its_jvm_and_its_time() {
    let jdk = |pid: i64| {
        let recording =
            Synthetic::new(pid, 20_000).jvm(pid, "a.Main").setting("jdk.ExecutionSample", "period", "10 ms");
        recording
            .sample(1_000, "main", &format!("a.Jdk{pid}.early"))
            .sample(15_000, "main", &format!("a.Jdk{pid}.late"))
            .bytes()
    };
    let datadog = Synthetic::new(10_000, 10_000)
        .jvm(7, "a.Main")
        .setting("datadog.ExecutionSample", "interval", "9000000")
        .event(
            "datadog.ExecutionSample",
            15_000,
            "main",
            "a.Datadog.late",
            &[State("RUNNABLE"), Number("weight", 2)],
        )
        .bytes();
    let (seven, eight) = (jdk(7), jdk(8));
    for files in [[&seven[..], &datadog, &eight], [&datadog, &eight, &seven]] {
        let expected = ["a.Datadog.late 18ms", "a.Jdk7.early 10ms", "a.Jdk8.early 10ms", "a.Jdk8.late 10ms"];
        assert_eq!(stacks(&analyzer_of(&files), &kind(Kind::Cpu)), expected);
    }
}

#[test]
fn a_sample_left_from_an_earlier_recording_makes_no_second_source() {
    let jdk = |times: &[i64]| {
        let jdk =
            Synthetic::new(5_000, 3_300).jvm(7, "a.Main").setting("jdk.ExecutionSample", "period", "10 ms");
        times.iter().fold(jdk, |jdk, time| jdk.sample(*time, "main", "a.Jdk.work")).bytes()
    };
    let fields = [State("RUNNABLE"), Number("weight", 1)];
    let datadog = Synthetic::new(5_300, 3_000)
        .jvm(7, "a.Main")
        .setting("datadog.ExecutionSample", "interval", "9000000")
        .event("datadog.ExecutionSample", 6_000, "main", "a.Datadog.work", &fields)
        .bytes();
    let scope = |times: &[i64]| top_of(&analyzer_of(&[&jdk(times), &datadog]), &kind(Kind::Cpu)).scope;
    for stale in [scope(&[4_000]), scope(&[5_006, 5_007])] {
        assert_eq!((stale.source.as_deref(), stale.samples), (Some("datadog.ExecutionSample"), 1));
    }
    assert_eq!(scope(&[5_006, 5_016]).samples, 3, "the JDK's sampler was on");

    let slow_start = Synthetic::new(5_000, 3_300)
        .jvm(7, "a.Main")
        .setting("jdk.ExecutionSample", "enabled", "false")
        .sample(5_006, "main", "a.Jdk.work")
        .sample(5_016, "main", "a.Jdk.work");
    assert_eq!(top_of(&analyzer_of(&[&slow_start.bytes(), &datadog]), &kind(Kind::Cpu)).scope.samples, 1);
}

#[track_caller]
fn assert_io_millis(sampler: Synthetic, jdk: Synthetic, by_place: &[(&str, u64)]) {
    let analyzer = analyzer_of(&[&[sampler.bytes(), jdk.bytes()].concat()]);
    let view = jetlag_analysis::subjects(&analyzer, &kind(Kind::Io), &Default::default()).unwrap();
    let rows = Vec::from_iter(view.rows.iter().map(|row| (row.name.as_str(), row.total / MILLISECOND)));
    assert_eq!(rows, by_place);
}

#[test]
fn io_from_wall_samples_takes_its_address_from_the_events_that_it_displaces() {
    let call =
        [Millis("duration", 300), Text("host", "db"), Text("address", "10.0.0.1"), Number("port", 5432)];
    let jdk = Synthetic::new(1, 10_000).jvm(7, "a.Main").event(
        "jdk.SocketRead",
        1_000,
        "main",
        "a.Client.call",
        &call,
    );
    let wall = async_profiler_in("wall", "0").sample_in("STATE_SLEEPING", 1_100, "main", READ).sample_in(
        "STATE_SLEEPING",
        1_100,
        "other",
        READ,
    );
    assert_io_millis(wall, jdk, &[("[unknown]", 50), ("db:5432", 50)]);
}

#[test]
fn the_agents_io_without_a_place_takes_that_of_the_call_in_which_it_was_seen() {
    let call = |host| [Millis("duration", 300), Text("host", host), Number("port", 80)];
    let jdk = Synthetic::new(1, 10_000)
        .jvm(7, "a.Main")
        .event("jdk.SocketRead", 1_000, "main", "a.Client.call", &call("earlier"))
        .event("jdk.SocketRead", 2_000, "main", "a.Client.call", &call("later"));
    let wall = |millis| [State("STATE_IN_IO"), Millis("duration", millis), Number("samples", 1)];
    let agents = Synthetic::new(0, 10_000)
        .jvm(7, "a.Main")
        .event("jetlag.WallSample", 1_280, "main", READ, &wall(40))
        .event("jetlag.WallSample", 1_980, "main", READ, &wall(50));
    assert_io_millis(agents, jdk, &[("later:80", 50), ("[unknown]", 40)]);
}

#[test]
fn allocation_samples_displace_tlab_events() {
    let class = Class("objectClass", "[B");
    let tlabs = || {
        Synthetic::sampled()
            .event(
                "jdk.ObjectAllocationInNewTLAB",
                1,
                "main",
                "a.A.small",
                &[class, Number("allocationSize", 24), Number("tlabSize", 4_096)],
            )
            .event(
                "jdk.ObjectAllocationOutsideTLAB",
                2,
                "main",
                "a.A.large",
                &[class, Number("allocationSize", 9_001)],
            )
    };
    assert_eq!(stacks(&tlabs().analyzer(), &kind(Kind::Alloc)), ["a.A.large 9001", "a.A.small 4096"]);
    let both = tlabs().event(
        "jdk.ObjectAllocationSample",
        2,
        "main",
        "a.A.large",
        &[class, Number("weight", 13_097)],
    );
    assert_eq!(stacks(&both.analyzer(), &kind(Kind::Alloc)), ["a.A.large 13097"]);
}

#[test]
fn chunks_out_of_order_keep_their_own_clocks_and_constants() {
    let chunk = |start: i64, method: &str| {
        Synthetic::new(start, 1_000)
            .jvm(7, "a.Main")
            .setting("jdk.ExecutionSample", "period", "10 ms")
            .sample(start + 500, "main", method)
            .bytes()
    };
    let analyzer = analyzer_of(&[&[chunk(1_000, "a.A.second"), chunk(0, "a.A.first")].concat()]);
    assert_eq!(
        stacks(&analyzer, &Selection { from: "1s".parse().ok(), ..kind(Kind::Cpu) }),
        ["a.A.second 10ms"]
    );
    assert_eq!(
        stacks(&analyzer, &Selection { to: "1s".parse().ok(), ..kind(Kind::Cpu) }),
        ["a.A.first 10ms"]
    );
}
