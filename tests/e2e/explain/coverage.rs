//! "None" is said only where the evidence covers it, and no filter makes it so.

use jetlag_analysis::request::Selection;
use jetlag_analysis::views::{
    BlindTopic, Conclusion, Deadlocks, Explanation, FindingKind, Grade, HoleCause, Topic,
};
use jetlag_analysis::{Analyzer, deadlocks, explain, fidelity};
use jetlag_profile::Kind;

use super::rules::{explained, running, titles, waiting};
use crate::support::Extra::{Class, Millis, Number, Share, State, Text};
use crate::support::*;

const END: &str = "JNI global refs: 5, weak refs: 0\n";

fn thread(name: &str, id: u64, locks: &str) -> String {
    format!(
        "\"{name}\" #{id} prio=5 tid=0x{id} nid=0x1\n   java.lang.Thread.State: BLOCKED\n\
         \tat com.acme.Bank.pay(Bank.java:4)\n{locks}\n"
    )
}

fn clean() -> String {
    thread("main", 1, "") + END
}

fn deadlocked() -> String {
    let locks =
        |awaited, held| format!("\t- waiting to lock <0x{awaited}> (a a.L)\n\t- locked <0x{held}> (a a.L)\n");
    thread("left", 1, &locks(1, 2)) + &thread("right", 2, &locks(2, 1)) + END
}

/// The JDK's chunk for the first minute of a JVM that is an hour old.
fn jvm(pid: i64, version: &str, dumps: &[(i64, &str)]) -> Synthetic {
    let facts =
        [Text("jvmVersion", version), Number("pid", pid), Millis("jvmStartTime", EPOCH_MILLIS - 3_600_000)];
    let recording = Synthetic::new(0, 60_000).event("jdk.JVMInformation", 0, "main", "", &facts);
    dumps.iter().fold(recording, |recording, (second, text)| {
        recording.event("jdk.ThreadDump", second * 1_000, "main", "", &[Text("result", text)])
    })
}

/// The agent's chunk for the first `seconds` of the same JVM, in each of which one thread runs for so long.
fn agent(seconds: i64, virtual_threads: &str, busy_millis: i64) -> Vec<u8> {
    let recording = (0..seconds).fold(Synthetic::new(0, seconds * 1_000), |recording, second| {
        let (time, stack) = (second * 1_000, "com.acme.Search.rank:17");
        let sampling = [Number("pid", 7), Text("virtualThreads", virtual_threads)];
        let wall = [State("STATE_RUNNABLE"), Millis("duration", busy_millis), Number("samples", 1)];
        recording
            .event("jetlag.Sampling", time, "main", "", &sampling)
            .event("jdk.ExecutionSample", time, "main", stack, &[Millis("cpuTime", busy_millis)])
            .event("jetlag.WallSample", time, "main", stack, &wall)
    });
    recording.bytes()
}

/// With all else that `jetlag record` has the JDK record, of a JVM in which nothing happens.
fn quiet(recording: Synthetic) -> Synthetic {
    let events =
        ["JavaMonitorEnter", "SocketRead", "ThreadSleep", "ObjectAllocationSample", "GarbageCollection"];
    let recording = events.iter().fold(recording, |recording, event| {
        let event = format!("jdk.{event}");
        recording.setting(&event, "enabled", "true").setting(&event, "threshold", "10 ms")
    });
    let load = [Share("jvmUser", 0.01), Share("jvmSystem", 0.0), Share("machineTotal", 0.1)];
    recording.event("jdk.ExceptionStatistics", 0, "main", "", &[Number("throwables", 0)]).event(
        "jdk.CPULoad",
        0,
        "main",
        "",
        &load,
    )
}

fn range(from: &str, to: &str) -> Selection {
    Selection { from: from.parse().ok(), to: to.parse().ok(), ..Selection::default() }
}

fn filters() -> [Selection; 4] {
    let all = Selection::default;
    [
        Selection { thread: Some("^other".into()), ..all() },
        Selection { thread_name: vec!["other".into()], ..all() },
        Selection { pool: vec!["other-*".into()], ..all() },
        Selection { contains: vec!["com.acme.Other".into()], ..all() },
    ]
}

fn causes(view: &Deadlocks) -> Vec<HoleCause> {
    assert_eq!(
        view.checked,
        !view.cycles.is_empty() || (view.unchecked.is_empty() && view.evidence.is_none())
    );
    view.unchecked.iter().map(|hole| hole.cause).collect()
}

fn holes(files: &[&[u8]]) -> Vec<HoleCause> {
    causes(&deadlocks(&analyzer_of(files), &Selection::default()).unwrap())
}

#[test]
fn no_deadlock_takes_a_whole_dump_of_each_jvm_at_the_end() {
    let of = |dumps: &[(i64, &str)]| holes(&[&jvm(7, "17.0.9", dumps).bytes()]);
    assert_eq!(of(&[(59, &clean())]), []);
    assert_eq!(of(&[(40, &clean())]), [HoleCause::EarlyDump]);
    assert_eq!(of(&[(1, &clean()), (59, "not a dump")]), [HoleCause::EarlyDump]);
    assert_eq!(of(&[(59, &thread("main", 1, ""))]), [HoleCause::DamagedDump]);
    let openj9 = "\"a\" J9VMThread: 0000A tid: 1 nid: 7 prio: 5 state: R\n\nNumber of threads: 1";
    assert_eq!(of(&[(59, openj9)]), [HoleCause::MonitorsOnly]);

    let dumped = jvm(7, "17.0.9", &[(59, &clean())]).bytes();
    assert_eq!(holes(&[&dumped, &jvm(8, "17.0.9", &[]).bytes()]), [HoleCause::NoDump]);
    assert_eq!(holes(&[&dumped, &jvm(8, "17.0.9", &[(59, "")]).bytes()]), [HoleCause::DamagedDump]);
}

#[test]
fn no_deadlock_takes_knowing_that_no_thread_is_virtual() {
    let on = |version: &str, dump: &str| jvm(7, version, &[(59, dump)]).bytes();
    assert_eq!(holes(&[&on("1.8.0_472", &clean())]), []);
    assert_eq!(holes(&[&on("25.0.1", &clean())]), []);
    let with_unblocker = thread("VirtualThread-unblocker", 2, "") + &clean();
    assert_eq!(holes(&[&on("25.0.1", &with_unblocker)]), [HoleCause::VirtualThreads]);

    let silent = on("21.0.3", &clean());
    assert_eq!(holes(&[&silent]), [HoleCause::VirtualThreadsUnknown]);
    assert_eq!(holes(&[&silent, &agent(60, "unused", 1)]), []);
    assert_eq!(holes(&[&silent, &agent(60, "used", 1)]), [HoleCause::VirtualThreads]);
    assert_eq!(holes(&[&silent, &agent(10, "unused", 1)]), [HoleCause::VirtualThreadsUnknown]);
}

#[test]
fn no_filter_or_range_hides_a_deadlock() {
    let analyzer = jvm(7, "17.0.9", &[(10, &clean()), (30, &deadlocked()), (59, &deadlocked())]).analyzer();
    for selection in filters().into_iter().chain([range("40s", "41s")]) {
        assert_eq!(deadlocks(&analyzer, &selection).unwrap().cycles.len(), 1, "{selection:?}");
        assert_eq!(titles(&explain(&analyzer, &selection).unwrap()), ["Deadlock in Bank.pay:4"]);
    }
    let before = range("0", "11s");
    assert_eq!(causes(&deadlocks(&analyzer, &before).unwrap()), [HoleCause::OutsideRange]);
    assert_eq!(explain(&analyzer, &before).unwrap().hidden, ["Deadlock in Bank.pay"]);
}

#[test]
fn a_later_dump_speaks_for_the_end_of_a_range() {
    let analyzer = jvm(7, "17.0.9", &[(10, &clean()), (59, &clean())]).analyzer();
    assert!(deadlocks(&analyzer, &range("0", "40s")).unwrap().checked);
}

#[test]
fn a_filter_does_not_move_the_blame_for_a_fault_of_the_whole_jvm() {
    let recording = (0..10).fold(Synthetic::sampled(), |recording, second| {
        let sample = |bytes| [Class("objectClass", "[B"), Number("weight", bytes)];
        let (time, pause) = (second * 1_000, [Number("gcId", second), Millis("sumOfPauses", 100)]);
        recording
            .event("jdk.ObjectAllocationSample", time, "main", "com.acme.Cache.fill:9", &sample(20 << 20))
            .event("jdk.ObjectAllocationSample", time, "other", "com.acme.Other.log:2", &sample(1 << 10))
            .event("jdk.GarbageCollection", time + 800, "GC 0", "", &pause)
    });
    let analyzer = recording.analyzer();
    for selection in filters() {
        assert_eq!(titles(&explain(&analyzer, &selection).unwrap()), ["GC pauses in Cache.fill:9"]);
    }
}

#[test]
fn a_selection_without_a_fault_names_those_that_it_leaves_out() {
    let lock = [Class("monitorClass", "com.acme.Stock")];
    let analyzer =
        waiting(Synthetic::sampled(), "jdk.JavaMonitorEnter", "cart", "com.acme.Stock.take:3", 5, &lock)
            .analyzer();
    for selection in filters().into_iter().chain([range("6s", "9s")]) {
        let view = explain(&analyzer, &selection).unwrap();
        assert_eq!(view.conclusion, Conclusion::HiddenByFilters, "{selection:?}");
        assert_eq!(view.hidden, ["Lock contention in Stock.take"]);
    }
}

/// But for those of every recording.
fn blind_spots(view: &Explanation) -> Vec<BlindTopic> {
    let topics = Vec::from_iter(view.blind_spots.iter().map(|spot| spot.topic));
    topics.strip_suffix(&[BlindTopic::OffHeapMemory, BlindTopic::RareSlowRequests]).unwrap().to_vec()
}

fn beside_the_jdk(agents: &[u8]) -> Analyzer {
    analyzer_of(&[&quiet(jvm(7, "21.0.3", &[(59, &clean())])).bytes(), agents])
}

#[test]
fn no_fault_is_found_only_in_a_sound_recording() {
    let sound = beside_the_jdk(&agent(60, "unused", 1));
    let view = explain(&sound, &Selection::default()).unwrap();
    assert_eq!((view.conclusion, blind_spots(&view)), (Conclusion::NoneFound, vec![]), "{view:?}");

    let inconclusive = |view: Explanation, topic| {
        assert_eq!(view.conclusion, Conclusion::Inconclusive, "{view:?}");
        assert!(blind_spots(&view).contains(&topic), "{view:?}");
        view
    };
    let of = |agents: Vec<u8>| explain(&beside_the_jdk(&agents), &Selection::default()).unwrap();
    inconclusive(explain(&sound, &range("57s", "60s")).unwrap(), BlindTopic::ShortRecording);
    inconclusive(of(agent(40, "unused", 1)), BlindTopic::Gaps);
    let view = inconclusive(of(agent(60, "used", 1)), BlindTopic::VirtualThreads);
    assert_eq!(view.unchecked[0].kind, FindingKind::Deadlock);
    let files = [quiet(jvm(7, "17.0.9", &[])), jvm(8, "17.0.9", &[])].map(Synthetic::bytes);
    let view = explain(&analyzer_of(&[&files[0], &files[1]]), &Selection::default()).unwrap();
    inconclusive(view, BlindTopic::UnrecordedJvms);
    let jdks = quiet(running(Synthetic::sampled(), "main", "com.acme.Search.rank:17", 1));
    let view = inconclusive(explained(jdks), BlindTopic::ShortWaits);
    assert!(view.blind_spots.iter().any(|spot| spot.reason.starts_with("Waits under 10 ms")), "{view:?}");
}

#[test]
fn the_waits_of_a_jvm_with_virtual_threads_are_not_called_whole() {
    let warns = |virtual_threads: &str| {
        let analyzer = beside_the_jdk(&agent(60, virtual_threads, 1));
        let report = fidelity(&analyzer, &kind(Kind::Wall), &Default::default()).unwrap();
        report.checks.iter().any(|check| check.topic == Topic::VirtualThreads)
    };
    assert_eq!(["used", "unused"].map(warns), [true, false]);
}

#[test]
fn the_time_after_the_agent_has_stopped_is_a_gap() {
    let analyzer = beside_the_jdk(&agent(30, "unused", 900));
    let worst =
        |selection: &Selection| fidelity(&analyzer, selection, &Default::default()).unwrap().checks.remove(0);
    let check = worst(&Selection::default());
    assert_eq!((check.topic, check.grade), (Topic::Gaps, Grade::Poor));
    assert!(check.finding.contains("30 s of 60 s (50.0%)"), "{check:?}");
    assert_eq!(top_of(&analyzer, &Selection::default()).scope.gaps, Some(check.finding));
    assert_eq!(worst(&range("40s", "50s")).topic, Topic::Gaps);
    assert_ne!(worst(&range("0", "30s")).topic, Topic::Gaps);
    let findings = explain(&analyzer, &Selection::default()).unwrap().findings;
    assert!(findings.iter().any(|finding| finding.kind == FindingKind::LowFidelity), "{findings:?}");
}

#[test]
fn the_time_between_two_sessions_is_a_gap_in_every_kind() {
    let session = |start| {
        Synthetic::new(start, 10_000).jvm(7, "com.acme.Main").setting(
            "jdk.JavaMonitorEnter",
            "enabled",
            "true",
        )
    };
    let analyzer = analyzer_of(&[&session(0).bytes(), &session(30_000).bytes()]);
    let checks = fidelity(&analyzer, &kind(Kind::Lock), &Default::default()).unwrap().checks;
    assert!(checks[0].finding.contains("20 s of 40 s"), "{checks:?}");
}
