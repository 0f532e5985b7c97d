//! Which events each kind is made from, and what they weigh.

use jetlag_analysis::Analyzer;
use jetlag_analysis::views::{EvidenceStatus, Unit};

use crate::support::*;

const READ: &str = "a.Client.call;sun.nio.ch.SocketDispatcher.read0;libc.so!read";
const IDLE: &str = "java.util.concurrent.ThreadPoolExecutor.getTask;jdk.internal.misc.Unsafe.park";

fn jdk(pid: i64, start_millis: i64, duration_millis: i64) -> Synthetic {
    let chunk = Synthetic::new(start_millis, duration_millis).jvm(pid, "a.Main");
    chunk.setting("jdk.ExecutionSample", "period", "10 ms")
}

fn datadog(start_millis: i64, duration_millis: i64) -> Synthetic {
    let chunk = Synthetic::new(start_millis, duration_millis).jvm(7, "a.Main");
    chunk.setting("datadog.ExecutionSample", "interval", "9000000")
}

fn async_profiler(start_millis: i64) -> Synthetic {
    Synthetic::new(start_millis, 10_000).describing("profiler.Log")
}

fn async_profiler_in(mode: &str, interval: &str) -> Synthetic {
    let chunk = async_profiler(0).jvm(7, "a.Main").setting("jdk.ActiveRecording", "event", mode);
    chunk.setting("jdk.ExecutionSample", "interval", interval)
}

fn one_file<const N: usize>(chunks: [Synthetic; N]) -> Analyzer {
    analyzer_of(&[&chunks.map(Synthetic::bytes).concat()])
}

#[test]
fn a_sample_weighs_the_period_in_force_at_its_time() {
    let analyzer = Synthetic::sampled()
        .draw("1000 main sample a.A.early")
        .setting_at(2_000, "jdk.ExecutionSample", "period", "1 ns")
        .draw("3000 main sample a.A.late")
        .analyzer();
    assert_eq!(stacks(&analyzer, "kind=cpu"), ["a.A.early 10ms", "a.A.late 1ms"]);
    assert_eq!(top_of(&analyzer, "kind=cpu").scope.period_ns, None);
}

#[test]
fn samples_without_a_period_are_counted_alone_and_left_out_beside_others() {
    let known = Synthetic::sampled().draw("1 main sample a.A.known").bytes();
    let silent = Synthetic::new(1, 10_000).jvm(8, "a.Main").draw("1 main sample a.A.unknown").bytes();
    let misses = async_profiler_in("cache-misses", "1000")
        .draw("1 main sample a.A.unknown state=STATE_DEFAULT")
        .bytes();
    for unknown in [&silent, &misses] {
        let top = top_of(&analyzer_of(&[unknown]), "kind=cpu");
        assert_eq!((top.scope.unit, top.scope.total), (Unit::Samples, 1));
        assert!(top.scope.notes.iter().any(|note| note.contains("counts of samples")));
    }
    let both = analyzer_of(&[&known, &silent]);
    assert_eq!(stacks(&both, "kind=cpu"), ["a.A.known 10ms"]);
    assert_eq!(
        top_of(&both, "kind=cpu").scope.notes[0],
        "Left out for lack of a sampling period: 1 sample of 1 JVM (pid 8). Select only those, to see them as counts."
    );
    assert_eq!(stacks(&both, "contains=a.A.unknown"), ["a.A.unknown 1"]);
}

#[test]
fn openj9_has_no_settings_no_duration_and_describes_itself_once() {
    let analyzer = one_file([
        Synthetic::new(0, 0).jvm_named("Eclipse OpenJ9 VM", 7, "a.Main").draw("4000 main sample a.A.work"),
        Synthetic::new(4_500, 0).draw("9000 main sample a.A.work"),
    ]);
    assert_eq!(stacks(&analyzer, "kind=cpu"), ["a.A.work 20ms"]);
    assert!(
        top_of(&analyzer, "kind=cpu").scope.notes.iter().any(|note| note.contains("taken to weigh 10 ms"))
    );
    let summary = jetlag_analysis::summary(&analyzer);
    assert_eq!((summary.jvms.len(), summary.duration_ns / MILLISECOND), (1, 9_000));
}

#[test]
fn wall_mode_holds_for_later_chunks_that_repeat_no_settings() {
    let analyzer = one_file([
        async_profiler_in("wall", "0").draw("1 main sample a.A.compute"),
        async_profiler(10_000).draw(format!(
            "10001 main   sample {READ} state=STATE_SLEEPING
             10001 pool-1 sample {IDLE} state=STATE_SLEEPING"
        )),
    ]);
    let read = "a.Client.call;sun.nio.ch.SocketDispatcher.read0 50ms";
    assert_eq!(stacks(&analyzer, "kind=wall"), ["a.A.compute 50ms", read]);
    assert_eq!(stacks(&analyzer, "kind=cpu"), ["a.A.compute 50ms"]);
    assert_eq!(stacks(&analyzer, "kind=io"), [read]);
    assert_eq!(top_of(&analyzer, "kind=wall").scope.hidden_idle, 50 * MILLISECOND);
    assert_eq!(top_of(&analyzer, "kind=wall&idle=true").scope.total, 150 * MILLISECOND);
}

#[test]
fn each_hidden_figure_is_what_its_own_switch_adds() {
    let drawing = "
        1 main          sample a.A.compute
        1 'GC Thread#0' sample libjvm.so!collect
        1 'GC Thread#1' sample libjvm.so!park state=STATE_SLEEPING";
    let analyzer = async_profiler_in("wall", "0").draw(drawing).analyzer();
    let user = top_of(&analyzer, "kind=wall").scope;
    let figures = [user.total, user.hidden_idle, user.hidden_jvm_threads, user.hidden_idle_jvm_threads];
    assert_eq!(figures, [50, 0, 50, 50].map(|millis| millis * MILLISECOND));
    assert_eq!(top_of(&analyzer, "kind=wall&view=expert").scope.total, 100 * MILLISECOND);
}

#[test]
fn cpu_and_wall_samples_in_one_event_type_are_told_apart() {
    let drawing = "
        1 main sample a.A.compute state=STATE_DEFAULT
        2 main sample a.A.compute state=STATE_RUNNABLE";
    let chunk = async_profiler_in("cpu", "2000000").setting("jdk.ExecutionSample", "wall", "100000000");
    let row = &top_of(&chunk.draw(drawing).analyzer(), "kind=wall").rows[0];
    assert_eq!((row.figures.total, row.cpu.unwrap().total), (100 * MILLISECOND, 2 * MILLISECOND));
}

#[test]
fn a_run_of_wall_samples_counts_each_and_is_cut_by_a_range() {
    let analyzer = async_profiler_in("wall", "20000000")
        .draw(format!("1000 main profiler.WallClockSample {READ} state=STATE_SLEEPING samples=100"))
        .analyzer();
    let whole = top_of(&analyzer, "kind=wall").scope;
    assert_eq!((whole.total, whole.samples), (2_000 * MILLISECOND, 100));
    let part = top_of(&analyzer, "kind=wall&to=1.5s").scope;
    assert_eq!((part.total, part.samples), (500 * MILLISECOND, 25));
    assert_eq!(top_of(&analyzer, "kind=cpu").scope.evidence.unwrap().status, EvidenceStatus::NotRecorded);
}

#[test]
fn async_profilers_unmarked_cut_is_found_by_its_depth() {
    let drawing = "
        1 w sample a.A.b;a.A.c;a.A.d
        2 w sample a.A.a;a.A.b";
    let analyzer =
        async_profiler(0).setting("jdk.ActiveRecording", "jstackdepth", "3").draw(drawing).analyzer();
    assert_eq!(stacks(&analyzer, "kind=cpu"), ["[truncated];a.A.b;a.A.c;a.A.d 1", "a.A.a;a.A.b 1"]);
    let report = jetlag_analysis::fidelity(&analyzer, &select("kind=cpu"), &Default::default()).unwrap();
    assert!(report.warnings.concat().contains("asprof -j"));
}

#[test]
fn a_better_source_displaces_another_only_in_its_jvm_and_its_time() {
    let [seven, eight] = [7, 8].map(|pid| {
        let drawing = format!(
            "1000  main sample a.Jdk{pid}.early
             15000 main sample a.Jdk{pid}.late"
        );
        jdk(pid, pid, 20_000).draw(drawing).bytes()
    });
    let better = datadog(10_000, 10_000)
        .draw("15000 main datadog.ExecutionSample a.Datadog.late state=RUNNABLE weight=2")
        .bytes();
    for files in [[&seven[..], &better, &eight], [&better, &eight, &seven]] {
        let expected = ["a.Datadog.late 18ms", "a.Jdk7.early 10ms", "a.Jdk8.early 10ms", "a.Jdk8.late 10ms"];
        assert_eq!(stacks(&analyzer_of(&files), "kind=cpu"), expected);
    }
}

#[test]
fn a_sample_left_from_an_earlier_recording_makes_no_second_source() {
    let better = datadog(5_300, 3_000)
        .draw("6000 main datadog.ExecutionSample a.Datadog.work state=RUNNABLE weight=1")
        .bytes();
    let beside = |jdks: Synthetic, times: &str| {
        analyzer_of(&[&jdks.draw(format!("{times} main sample a.Jdk.work")).bytes(), &better])
    };
    for stale in ["4000", "5006..5008/1"] {
        let scope = top_of(&beside(jdk(7, 5_000, 3_300), stale), "kind=cpu").scope;
        assert_eq!((scope.source.as_deref(), scope.samples), (Some("datadog.ExecutionSample"), 1));
    }
    let sampler_on = beside(jdk(7, 5_000, 3_300), "5006..5026/10");
    assert_eq!(stacks(&sampler_on, "kind=cpu"), ["a.Datadog.work 9ms", "a.Jdk.work 20ms"]);

    let off =
        Synthetic::new(5_000, 3_300).jvm(7, "a.Main").setting("jdk.ExecutionSample", "enabled", "false");
    assert_eq!(stacks(&beside(off, "5006..5026/10"), "kind=cpu"), ["a.Datadog.work 9ms"]);
}

/// Each address and its milliseconds of I/O, given a sampler's chunk and a drawing of the JDK's.
fn addresses(sampler: Synthetic, jdks: &str) -> Vec<String> {
    let analyzer = one_file([sampler, Synthetic::new(1, 10_000).jvm(7, "a.Main").draw(jdks)]);
    let view = jetlag_analysis::subjects(&analyzer, &select("kind=io"), &Default::default()).unwrap();
    view.rows.iter().map(|row| format!("{} {}", row.name, row.total / MILLISECOND)).collect()
}

#[test]
fn io_from_wall_samples_takes_its_address_from_the_events_that_it_displaces() {
    let wall = async_profiler_in("wall", "0").draw(format!(
        "1100 main  sample {READ} state=STATE_SLEEPING
         1100 other sample {READ} state=STATE_SLEEPING"
    ));
    let read = "1000+300 main SocketRead a.Client.call host=db address=10.0.0.1 port=5432";
    assert_eq!(addresses(wall, read), ["[unknown] 50", "db:5432 50"]);
}

#[test]
fn the_agents_io_without_an_address_takes_that_of_the_call_in_which_it_was_seen() {
    let agents = Synthetic::new(0, 10_000).jvm(7, "a.Main").draw(format!(
        "1280+40 main jetlag.WallSample {READ} state=STATE_IN_IO samples=1
         1980+50 main jetlag.WallSample {READ} state=STATE_IN_IO samples=1"
    ));
    let reads = "
        1000+300 main SocketRead a.Client.call host=earlier port=80
        2000+300 main SocketRead a.Client.call host=later   port=80";
    assert_eq!(addresses(agents, reads), ["later:80 50", "[unknown] 40"]);
}

#[test]
fn allocation_samples_displace_tlab_events() {
    let tlabs = "
        1 main ObjectAllocationInNewTLAB   a.A.small objectClass=[B allocationSize=24 tlabSize=4096
        2 main ObjectAllocationOutsideTLAB a.A.large objectClass=[B allocationSize=9001";
    let alone = Synthetic::sampled().draw(tlabs).analyzer();
    assert_eq!(stacks(&alone, "kind=alloc"), ["a.A.large 9001", "a.A.small 4096"]);
    let sample = "2 main ObjectAllocationSample a.A.large objectClass=[B weight=13097";
    let both = Synthetic::sampled().draw(tlabs).draw(sample).analyzer();
    assert_eq!(stacks(&both, "kind=alloc"), ["a.A.large 13097"]);
}

#[test]
fn what_a_thread_allocated_without_a_tlab_event_has_no_stack() {
    let drawing = "
        1   main  ThreadAllocationStatistics thread=main  allocated=500MiB
        1   whole ThreadAllocationStatistics thread=whole allocated=500MiB
        2   main  ObjectAllocationInNewTLAB  a.A.some objectClass=[B allocationSize=24 tlabSize=4MiB
        2   whole ObjectAllocationInNewTLAB  a.A.all  objectClass=[B allocationSize=24 tlabSize=8MiB
        3   young ThreadStart                thread=young
        900 main  ThreadAllocationStatistics thread=main  allocated=510MiB
        900 whole ThreadAllocationStatistics thread=whole allocated=508MiB
        900 young ThreadAllocationStatistics thread=young allocated=3MiB
        900 older ThreadAllocationStatistics thread=older allocated=700MiB";
    let expected = [("[no stack]", 9), ("a.A.all", 8), ("a.A.some", 4)]
        .map(|(stack, size)| format!("{stack} {}", size << 20));
    assert_eq!(stacks(&Synthetic::sampled().draw(drawing).analyzer(), "kind=alloc"), expected);
}

#[test]
fn what_was_allocated_between_two_recordings_is_in_neither() {
    let [first, second] = [0, 3_600_000].map(|start| {
        let chunk = Synthetic::new(start, 10_000).jvm(7, "a.Main");
        let samples = (start + 1..).zip([9_216, 1, 1]);
        let sample = |(time, size)| {
            format!("{time} main ObjectAllocationSample a.Cart.load objectClass=[B weight={size}MiB")
        };
        chunk.draw_each(samples, sample).bytes()
    });
    assert_eq!(top_of(&analyzer_of(&[&first, &second]), "kind=alloc").scope.total, 6 << 20);
}

#[test]
fn the_jdks_counts_of_a_class_that_two_loaders_have_add_up() {
    let drawing = "
        1 main MethodTiming method=a.A.run invocations=1000 average=1ms
        1 main MethodTiming method=a.A.run invocations=10   average=1ms
        9 main MethodTiming method=a.A.run invocations=2000 average=1ms
        9 main MethodTiming method=a.A.run invocations=20   average=1ms";
    let analyzer = Synthetic::sampled().draw(drawing).analyzer();
    let flow = jetlag_analysis::flow(&analyzer, &select(""), &Default::default()).unwrap();
    let methods = Vec::from_iter(flow.methods.iter().map(|row| (row.calls, row.cumulative_ns)));
    assert_eq!(methods, [(Some(2_020), 2_020 * MILLISECOND)]);
}

#[test]
fn chunks_out_of_order_keep_their_own_clocks_and_constants() {
    let analyzer = one_file([
        jdk(7, 1_000, 1_000).draw("1500 main sample a.A.second"),
        jdk(7, 0, 1_000).draw("500 main sample a.A.first"),
    ]);
    assert_eq!(stacks(&analyzer, "from=1s"), ["a.A.second 10ms"]);
    assert_eq!(stacks(&analyzer, "to=1s"), ["a.A.first 10ms"]);
}
