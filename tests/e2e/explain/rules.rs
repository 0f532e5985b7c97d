//! What the rules make of recordings whose every number is known.

use std::process::Command;

use jetlag_analysis::request::Selection;
use jetlag_analysis::views::{Explanation, FindingKind};
use jetlag_analysis::{Analyzer, explain};
use jetlag_profile::import::import;
use tempfile::NamedTempFile;

use crate::support::Extra::{Class, Instant, Millis, Number, State, Text};
use crate::support::*;

const POOL: &str = "java.lang.Thread.run;java.util.concurrent.ThreadPoolExecutor.runWorker";
const SERVER: &str = "java.lang.Thread.run;sun.net.httpserver.ServerImpl$Exchange.run";
const PARK: &str = "java.util.concurrent.locks.LockSupport.park;jdk.internal.misc.Unsafe.park";

/// For this many tenths of the ten seconds.
pub fn running(recording: Synthetic, thread: &str, stack: &str, tenths: i64) -> Synthetic {
    (0..tenths * 100).fold(recording, |recording, index| recording.sample(index * 10, thread, stack))
}

/// The same, in waits of 100 ms.
pub fn waiting(
    recording: Synthetic,
    event: &str,
    thread: &str,
    stack: &str,
    tenths: i64,
    extras: &[Extra],
) -> Synthetic {
    let extras = [&[Millis("duration", 100)], extras].concat();
    (0..tenths * 10)
        .fold(recording, |recording, index| recording.event(event, index * 100, thread, stack, &extras))
}

fn reading(recording: Synthetic, thread: &str, stack: &str, host: &str, port: i64) -> Synthetic {
    waiting(recording, "jdk.SocketRead", thread, stack, 9, &[Text("host", host), Number("port", port)])
}

pub fn explained(recording: Synthetic) -> Explanation {
    explain(&recording.analyzer(), &Selection::default()).unwrap()
}

/// Each finding's title and line, and the position of its cause.
pub fn titles(view: &Explanation) -> Vec<String> {
    let titles = view.findings.iter().map(|finding| {
        let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
        let cause = finding.caused_by.map(|cause| format!(" after {cause}")).unwrap_or_default();
        format!("{}{line}{cause}", finding.title)
    });
    titles.collect()
}

#[test]
fn a_hotspot_takes_a_part_of_a_core_and_not_a_share_of_the_profile() {
    let stack = "com.acme.Main.main:3;com.acme.Search.rank:17;java.util.List.sort:5";
    assert_eq!(titles(&explained(running(Synthetic::sampled(), "main", stack, 1))), [""; 0]);
    let view = explained(running(Synthetic::sampled(), "main", stack, 6));
    assert_eq!(titles(&view), ["CPU hotspot in Search.rank:17"]);
    assert_eq!(view.findings[0].cost_ns, 6_000 * MILLISECOND);
    assert!(view.findings[0].detail.contains("0.60 cores"), "{view:?}");
}

#[test]
fn cpu_time_in_many_small_methods_goes_to_the_narrowest_that_holds_half() {
    let steps = (0..8).map(|step| {
        let phase = if step < 5 { "check:9" } else { "emit:4" };
        format!(
            "com.acme.Main.main:1;com.acme.Build.all:2;com.acme.Build.{phase};com.acme.Steps.step{step}:7"
        )
    });
    let recording =
        steps.fold(Synthetic::sampled(), |recording, stack| running(recording, "main", &stack, 1));
    assert_eq!(titles(&explained(recording)), ["CPU time spread out in Build.check:9"]);
}

/// Twenty seconds from the agent. Each stack runs for so long, and then waits twice as long for a CPU.
fn starved(stacks: &[String], millis: i64) -> Synthetic {
    let recording = Synthetic::new(0, 20_000).jvm(7, "com.acme.Main");
    stacks.iter().zip((0..).map(|index| index * 3 * millis)).fold(recording, |recording, (stack, start)| {
        let wall = |state, millis| [State(state), Millis("duration", millis), Number("samples", 20)];
        (recording.event("jdk.ExecutionSample", start, "main", stack, &[Millis("cpuTime", millis)]))
            .event("jetlag.WallSample", start, "main", stack, &wall("STATE_RUNNABLE", millis))
            .event(
                "jetlag.WallSample",
                start + millis,
                "main",
                stack,
                &wall("STATE_WAITING_FOR_CPU", 2 * millis),
            )
    })
}

#[test]
fn time_without_a_free_cpu_counts_and_is_told_from_time_on_one() {
    let view = explained(starved(&["com.acme.Search.rank:17".to_owned()], 2_000));
    assert_eq!(titles(&view), ["CPU hotspot in Search.rank:17"]);
    let detail = &view.findings[0].detail;
    assert!(["ran for 2 s", "0.10 cores", "took 6 s"].iter().all(|part| detail.contains(part)), "{detail}");

    let steps =
        Vec::from_iter((0..12).map(|step| format!("com.acme.Build.all:2;com.acme.Steps.step{step}:7")));
    assert_eq!(titles(&explained(starved(&steps, 500))), ["CPU time spread out in Build.all:2"]);
    assert_eq!(titles(&explained(starved(&steps, 100))), [""; 0]);
}

#[test]
fn pauses_are_not_laid_on_a_slight_method_for_a_few_samples() {
    let recording =
        (0..10).fold(Synthetic::sampled(), |recording, second| {
            let (stack, bytes) = if second % 3 == 2 {
                ("com.acme.Timer.beat:4", 1 << 20)
            } else {
                ("com.acme.Cache.fill:9", 20 << 20)
            };
            let sample = [Class("objectClass", "[B"), Number("weight", bytes)];
            let pause = [Number("gcId", second), Millis("sumOfPauses", 100), Millis("longestPause", 100)];
            (recording.event("jdk.ObjectAllocationSample", second * 1_000 + 100, "main", stack, &sample))
                .event("jdk.GarbageCollection", second * 1_000 + 800, "GC 0", "", &pause)
        });
    assert_eq!(titles(&explained(recording)), ["GC pauses in Cache.fill:9"]);
}

#[test]
fn pauses_of_unknown_cause_stand_before_a_client_of_the_same_jvm() {
    let recording = (0..10).fold(Synthetic::sampled(), |recording, second| {
        let pause = [Text("cause", "System.gc()"), Number("gcId", second), Millis("sumOfPauses", 700)];
        recording.event("jdk.GarbageCollection", second * 1_000, "GC 0", "", &pause)
    });
    assert_eq!(
        titles(&explained(reading(recording, "load", "com.acme.Load.send:2", "localhost", 8080))),
        ["GC pauses", "Waiting for I/O in Load.send:2 after 0"]
    );
}

#[test]
fn growth_is_not_laid_on_survivors_whose_method_allocated_little() {
    let recording = (0..10).fold(Synthetic::sampled(), |recording, second| {
        let (millis, heap) =
            (second * 1_000, [Text("when", "After GC"), Number("heapUsed", (second * 10) << 20)]);
        let methods = [("com.acme.Cache.put:9", 10 << 20, 1), ("com.acme.Client.send:4", 1 << 20, 2)];
        let recording = recording.event("jdk.GCHeapSummary", millis, "GC 0", "", &heap);
        let recording =
            recording.event("jdk.GarbageCollection", millis, "GC 0", "", &[Text("name", "G1New")]);
        methods.into_iter().fold(recording, |recording, (stack, bytes, survivors)| {
            let sample = [Class("objectClass", "[B"), Number("weight", bytes)];
            let recording = recording.event("jdk.ObjectAllocationSample", millis, "main", stack, &sample);
            (0..survivors).fold(recording, |recording, index| {
                let born = [Instant("allocationTime", millis + index)];
                recording.event("jdk.OldObjectSample", 9_900, "main", stack, &born)
            })
        })
    });
    let view = explained(recording);
    assert_eq!(titles(&view), ["Heap growth in Cache.put:9"]);
    assert!(view.findings[0].basis.contains("jdk.OldObjectSample"));
}

#[test]
fn reads_that_the_wall_clock_shows_as_one_are_told_apart_by_their_events() {
    let stack = "java.lang.Thread.run;com.acme.Prices.fetch:7";
    let wall =
        [State("STATE_IN_IO"), Millis("duration", 10_000), Number("samples", 200), Text("path", "db:5432")];
    let agents = Synthetic::new(0, 10_000).jvm(7, "com.acme.Main");
    let agents = agents.event("jetlag.WallSample", 0, "prices", stack, &wall).bytes();
    let beside = |jdks: Synthetic| {
        let jdks = waiting(jdks, "jdk.ThreadSleep", "timer", "com.acme.Timer.run:3", 1, &[]).bytes();
        titles(&explain(&analyzer_of(&[&agents, &jdks]), &Selection::default()).unwrap())
    };
    assert_eq!(beside(Synthetic::sampled()), [""; 0]);
    assert_eq!(
        beside(reading(Synthetic::sampled(), "prices", stack, "db", 5432)),
        ["Waiting for I/O in Prices.fetch:7"]
    );
}

#[test]
fn recorders_are_never_blamed_and_the_code_that_they_wrap_is() {
    let recording = running(Synthetic::sampled(), "JFR Periodic Tasks", "com.acme.Gauge.emit", 9);
    let recording = running(recording, "main", "com.acme.Main.main;jdk.jfr.Recording.dump", 9);
    let wrapped = "io.pyroscope.javaagent.Labels.run;com.acme.Search.rank:17";
    assert_eq!(titles(&explained(running(recording, "http", wrapped, 2))), ["CPU hotspot in Search.rank:17"]);
}

#[test]
fn threads_with_nothing_to_do_are_noted_and_not_blamed() {
    let recording = [
        ("jdk.ThreadSleep", "com.acme.Main.main;java.lang.Thread.sleep"),
        ("jdk.ThreadSleep", "com.acme.Metrics.run;com.acme.Metrics.report;java.lang.Thread.sleep"),
        ("jdk.JavaMonitorWait", "com.acme.Cache.run;com.acme.Cache.evict;java.lang.Object.wait"),
        ("jdk.ThreadPark", &format!("{POOL};java.util.concurrent.ThreadPoolExecutor.getTask;{PARK}")),
    ]
    .into_iter()
    .fold(Synthetic::sampled(), |recording, (event, stack)| waiting(recording, event, stack, stack, 10, &[]));
    let view = explained(reading(
        recording,
        "client",
        "com.acme.Session.run;com.acme.Session.next",
        "10.0.0.7",
        41234,
    ));
    assert_eq!(titles(&view), [""; 0]);
    assert!(view.notes[0].contains("`Cache.evict`, `Metrics.report`, `Session.next`"), "{view:?}");
}

#[test]
fn a_wait_deep_in_some_work_counts_whatever_its_name_and_port() {
    let deep = "com.acme.Cart.show;com.acme.Cart.load;com.acme.Stock.check";
    let sleep = format!("{deep};com.acme.Stock.poll:8;java.lang.Thread.sleep");
    let recording = waiting(Synthetic::sampled(), "jdk.ThreadSleep", "one", &sleep, 5, &[]);
    let recording = reading(recording, "other", &format!("{deep};com.acme.Stock.query:4"), "db", 33060);
    assert_eq!(
        titles(&explained(recording)),
        ["Waiting for I/O in Stock.query:4", "Sleeping in Stock.poll:8"]
    );
}

#[test]
fn a_cut_stack_without_the_application_names_the_library() {
    let stack = "…org.postgresql.core.Stream.receive:3;java.net.Socket$SocketInputStream.read:9";
    let view = explained(reading(Synthetic::sampled(), "http", stack, "db", 5432));
    assert_eq!(titles(&view), ["Waiting for I/O in Stream.receive:3"]);
    assert!(view.findings[0].basis.contains("no application frame"), "{view:?}");
}

#[test]
fn what_a_thread_waits_for_in_the_same_jvm_stands_before_its_wait() {
    let caller = format!("{SERVER};com.acme.Cart.show:5;java.util.concurrent.FutureTask.get;{PARK}");
    // On a busy machine, the task runs for only a part of the wait.
    for tenths in [7, 3] {
        let recording = waiting(Synthetic::sampled(), "jdk.ThreadPark", "http", &caller, 8, &[]);
        let recording = running(recording, "task", &format!("{POOL};com.acme.Search.rank:17"), tenths);
        assert_eq!(
            titles(&explained(reading(recording, "load", "com.acme.Load.send:2", "localhost", 8080))),
            [
                "CPU hotspot in Search.rank:17",
                "Waiting for another thread in Cart.show:5 after 0",
                "Waiting for I/O in Load.send:2 after 1"
            ]
        );
    }
}

#[test]
fn findings_follow_the_selection() {
    let recording = running(Synthetic::sampled(), "search", "com.acme.Search.rank:17", 4);
    let lock = [Class("monitorClass", "com.acme.Stock")];
    let analyzer =
        waiting(recording, "jdk.JavaMonitorEnter", "cart", "com.acme.Stock.take:3", 9, &lock).analyzer();
    let kinds = |selection: Selection| {
        Vec::from_iter(explain(&analyzer, &selection).unwrap().findings.iter().map(|finding| finding.kind))
    };
    assert_eq!(kinds(Selection::default()), [FindingKind::LockContention, FindingKind::CpuHotspot]);
    assert_eq!(
        kinds(Selection { thread: Some("search".into()), ..Selection::default() }),
        [FindingKind::CpuHotspot]
    );
    assert_eq!(
        kinds(Selection { from: "5s".parse().ok(), ..Selection::default() }),
        [FindingKind::LockContention]
    );
}

#[test]
fn what_was_not_recorded_is_not_called_healthy() {
    let view = explained(reading(Synthetic::sampled(), "http", "", "db", 5432));
    let reason = |kind| &view.unchecked.iter().find(|each| each.kind == kind).unwrap().reason;
    assert!(
        reason(FindingKind::IoWait).contains("no stacks")
            && reason(FindingKind::Deadlock).contains("thread dump")
    );
    assert!(explained(Synthetic::new(0, 1_000).jvm(7, "com.acme.Main")).evidence.is_some());
}

/// A store sums the rows of a wide range.
#[test]
fn sums_still_tell_a_timer_from_a_wait_that_holds_up_work() {
    let future =
        |method: &str| format!("{POOL};com.acme.{method};java.util.concurrent.FutureTask.get;{PARK}");
    let summed = |waits: &[(i64, &str)]| {
        let recording = waits.iter().fold(Synthetic::sampled(), |recording, (millis, method)| {
            recording.event("jdk.ThreadPark", 0, method, &future(method), &[Millis("duration", *millis)])
        });
        let bytes = recording.bytes();
        let mut profile =
            import(&jetlag_analysis::explain_query(), |feed| feed.read("test.jfr", &bytes[..])).unwrap();
        profile.is_summed = true;
        for series in &mut profile.series {
            let count = |weight: u64| if weight < 9_000 * MILLISECOND { 80 } else { 1 };
            let rows =
                series.samples.iter().map(|row| jetlag_profile::Sample { count: count(row.weight), ..row });
            series.samples = rows.collect();
        }
        explain(&Analyzer::new(profile), &Selection::default()).unwrap()
    };
    let view = summed(&[(8_000, "Cart.show:5"), (10_000, "Leader.elect:9")]);
    assert_eq!(titles(&view), ["Waiting for another thread in Cart.show:5"]);
}

#[test]
fn the_text_has_each_part_and_cannot_drive_the_terminal_or_the_shell() {
    let file = NamedTempFile::new().unwrap();
    let stack = "com.acme.Main.main:3;com.acme.Search.it's\x1b[2J:17";
    std::fs::write(&file, running(Synthetic::sampled(), "main", stack, 6).bytes()).unwrap();
    let output = text("explain", file.path());
    assert!(!output.contains('\x1b'), "{output:?}");
    for part in [
        "1. CPU hotspot",
        "From   com.acme.Main.main:3",
        "Trust  ",
        "Try    ",
        "--contains \"com.acme.Search.it's",
    ] {
        assert!(output.contains(part), "{part} in {output}");
    }
}

#[test]
fn the_suggested_command_runs_as_written_on_the_same_selection() {
    let file = NamedTempFile::with_prefix("it's $HOME ").unwrap();
    let stack = "com.acme.Main.main:3;com.acme.Search$1.run:17";
    let recording = running(running(Synthetic::sampled(), "main", stack, 6), "other", stack, 3);
    std::fs::write(&file, recording.bytes()).unwrap();
    let printed = |command: &mut Command| String::from_utf8(command.output().unwrap().stdout).unwrap();
    let binary = env!("CARGO_BIN_EXE_jetlag");
    let findings = printed(
        Command::new(binary).args(["explain", "--kind", "lock", "--thread", "^main$"]).arg(file.path()),
    );
    let suggested = findings.lines().find_map(|line| line.strip_prefix("   See    jetlag")).unwrap();
    let top = printed(Command::new("sh").args(["-c", &format!("\"$0\"{suggested}"), binary]));
    assert!(top.contains("in 600 samples on 1 thread") && top.contains("Search$1.run"), "{suggested}: {top}");
}
