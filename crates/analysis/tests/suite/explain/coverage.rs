//! "None" is said only where the evidence covers it, and no filter makes it so.

use jetlag_analysis::views::{
    BlindTopic, Conclusion, Deadlocks, Explanation, FindingKind, Grade, HoleCause, Topic,
};
use jetlag_analysis::{Analyzer, deadlocks, fidelity};

use super::{explained, explained_in, titles};
use crate::support::Extra::{Millis, Number, Text};
use crate::support::*;

const FILTERS: [&str; 4] = ["thread=^other", "thread_name=other", "pool=other-*", "contains=com.acme.Other"];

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
    let (times, stack) = (format!("0..{seconds}000/1000"), "com.acme.Search.rank:17");
    let drawing = format!(
        "{times}               main jetlag.Sampling   pid=7 virtualThreads={virtual_threads}
         {times}               main ExecutionSample   {stack} cpuTime={busy_millis}ms
         {times}+{busy_millis} main jetlag.WallSample {stack} state=STATE_RUNNABLE samples=1"
    );
    Synthetic::new(0, seconds * 1_000).draw(drawing).bytes()
}

/// With all else that `jetlag record` has the JDK record, of a JVM in which nothing happens.
fn quiet(recording: Synthetic) -> Synthetic {
    let events =
        ["JavaMonitorEnter", "SocketRead", "ThreadSleep", "ObjectAllocationSample", "GarbageCollection"];
    let recording = events.iter().fold(recording, |recording, event| {
        let event = format!("jdk.{event}");
        recording.setting(&event, "enabled", "true").setting(&event, "threshold", "10 ms")
    });
    recording.draw(
        "0 main ExceptionStatistics throwables=0
         0 main CPULoad jvmUser=0.01 jvmSystem=0.0 machineTotal=0.1",
    )
}

fn causes(view: &Deadlocks) -> Vec<HoleCause> {
    assert_eq!(
        view.checked,
        !view.cycles.is_empty() || (view.unchecked.is_empty() && view.evidence.is_none())
    );
    view.unchecked.iter().map(|hole| hole.cause).collect()
}

fn holes(files: &[&[u8]]) -> Vec<HoleCause> {
    causes(&deadlocks(&analyzer_of(files), &select("")).unwrap())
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
    for selection in FILTERS.into_iter().chain(["from=40s&to=41s"]) {
        assert_eq!(deadlocks(&analyzer, &select(selection)).unwrap().cycles.len(), 1, "{selection}");
        assert_eq!(titles(&explained_in(&analyzer, selection)), ["Deadlock in Bank.pay:4"]);
    }
    let before = "from=0&to=11s";
    assert_eq!(causes(&deadlocks(&analyzer, &select(before)).unwrap()), [HoleCause::OutsideRange]);
    assert_eq!(explained_in(&analyzer, before).hidden, ["Deadlock in Bank.pay"]);
}

#[test]
fn a_later_dump_speaks_for_the_end_of_a_range() {
    let analyzer = jvm(7, "17.0.9", &[(10, &clean()), (59, &clean())]).analyzer();
    assert!(deadlocks(&analyzer, &select("from=0&to=40s")).unwrap().checked);
}

#[test]
fn a_filter_does_not_move_the_blame_for_a_fault_of_the_whole_jvm() {
    let drawing = "
        0..10000/1000 main  ObjectAllocationSample com.acme.Cache.fill:9 objectClass=[B weight=20MiB
        0..10000/1000 other ObjectAllocationSample com.acme.Other.log:2  objectClass=[B weight=1KiB";
    let pause = |second| format!("{second}800 'GC 0' GarbageCollection gcId={second} sumOfPauses=100ms");
    let analyzer = Synthetic::sampled().draw(drawing).draw_each(0..10, pause).analyzer();
    for selection in FILTERS {
        assert_eq!(titles(&explained_in(&analyzer, selection)), ["GC pauses in Cache.fill:9"]);
    }
}

#[test]
fn a_selection_without_a_fault_names_those_that_it_leaves_out() {
    let waits = "0..5000/100+100 cart JavaMonitorEnter com.acme.Stock.take:3 monitorClass=com.acme.Stock";
    let analyzer = Synthetic::sampled().draw(waits).analyzer();
    for selection in FILTERS.into_iter().chain(["from=6s&to=9s"]) {
        let view = explained_in(&analyzer, selection);
        assert_eq!(view.conclusion, Conclusion::HiddenByFilters, "{selection}");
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
    let view = explained_in(&sound, "");
    assert_eq!((view.conclusion, blind_spots(&view)), (Conclusion::NoneFound, vec![]), "{view:?}");

    let inconclusive = |view: Explanation, topics: &[BlindTopic]| {
        assert_eq!(view.conclusion, Conclusion::Inconclusive, "{view:?}");
        assert_eq!(blind_spots(&view), topics);
        view
    };
    let of = |agents: Vec<u8>| explained_in(&beside_the_jdk(&agents), "");
    inconclusive(explained_in(&sound, "from=57s&to=60s"), &[BlindTopic::ShortRecording]);
    inconclusive(of(agent(40, "unused", 1)), &[BlindTopic::Gaps]);
    let view = inconclusive(of(agent(60, "used", 1)), &[BlindTopic::VirtualThreads]);
    assert_eq!(view.unchecked[0].kind, FindingKind::Deadlock);
    let files = [quiet(jvm(7, "17.0.9", &[])), jvm(8, "17.0.9", &[])].map(Synthetic::bytes);
    let view = explained_in(&analyzer_of(&[&files[0], &files[1]]), "");
    inconclusive(view, &[BlindTopic::UnrecordedJvms, BlindTopic::ShortWaits]);
    let jdks = quiet(Synthetic::sampled().draw("0..1000/10 main sample com.acme.Search.rank:17"));
    // No CPU readings say how much the JDK's sampler missed.
    let view = inconclusive(explained(jdks), &[BlindTopic::LostSamples, BlindTopic::ShortWaits]);
    assert!(view.blind_spots.iter().any(|spot| spot.reason.starts_with("Waits under 10 ms")), "{view:?}");
}

#[test]
fn the_waits_of_a_jvm_with_virtual_threads_are_not_called_whole() {
    let warns = |virtual_threads: &str| {
        let analyzer = beside_the_jdk(&agent(60, virtual_threads, 1));
        let report = fidelity(&analyzer, &select("kind=wall"), &Default::default()).unwrap();
        report.checks.iter().any(|check| check.topic == Topic::VirtualThreads)
    };
    assert_eq!(["used", "unused"].map(warns), [true, false]);
}

#[test]
fn the_time_after_the_agent_has_stopped_is_a_gap() {
    let analyzer = beside_the_jdk(&agent(30, "unused", 900));
    let worst =
        |selection| fidelity(&analyzer, &select(selection), &Default::default()).unwrap().checks.remove(0);
    let check = worst("");
    assert_eq!((check.topic, check.grade), (Topic::Gaps, Grade::Poor));
    assert!(check.finding.contains("30 s of 60 s (50.0%)"), "{check:?}");
    assert_eq!(top_of(&analyzer, "").scope.gaps, Some(check.finding));
    assert_eq!(worst("from=40s&to=50s").topic, Topic::Gaps);
    assert_ne!(worst("from=0&to=30s").topic, Topic::Gaps);
    let findings = explained_in(&analyzer, "").findings;
    let kinds = Vec::from_iter(findings.iter().map(|finding| finding.kind));
    assert_eq!(kinds, [FindingKind::CpuHotspot, FindingKind::LowFidelity]);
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
    let checks = fidelity(&analyzer, &select("kind=lock"), &Default::default()).unwrap().checks;
    assert!(checks[0].finding.contains("20 s of 40 s"), "{checks:?}");
}
