//! What each rule blames.

use jetlag_analysis::Analyzer;
use jetlag_analysis::views::{Explanation, FindingKind};
use jetlag_profile::import::import;

use super::{costs, explained, explained_in, titles};
use crate::support::*;

const POOL: &str = "java.lang.Thread.run;java.util.concurrent.ThreadPoolExecutor.runWorker";
const SERVER: &str = "java.lang.Thread.run;sun.net.httpserver.ServerImpl$Exchange.run";
const PARK: &str = "java.util.concurrent.locks.LockSupport.park;jdk.internal.misc.Unsafe.park";

/// A load generator in the same JVM.
const CLIENT: &str = "0..9000/100+100 load SocketRead com.acme.Load.send:2 host=localhost port=8080";

fn drawn(drawing: impl AsRef<str>) -> Explanation {
    explained(Synthetic::sampled().draw(drawing))
}

#[test]
fn a_hotspot_takes_a_part_of_a_core_and_not_a_share_of_the_profile() {
    let stack = "com.acme.Main.main:3;com.acme.Search.rank:17;java.util.List.sort:5";
    assert_eq!(titles(&drawn(format!("0..1000/10 main sample {stack}"))), [""; 0]);
    let view = drawn(format!("0..6000/10 main sample {stack}"));
    assert_eq!(titles(&view), ["CPU hotspot in Search.rank:17"]);
    assert_eq!(costs(&view), [6_000]);
    assert!(view.findings[0].detail.contains("0.60 cores"), "{view:?}");
}

#[test]
fn cpu_time_in_many_small_methods_goes_to_the_deepest_caller_that_holds_half() {
    let view = explained(Synthetic::sampled().draw_each(0..8, |step| {
        let phase = if step < 5 { "check:9" } else { "emit:4" };
        let callers = format!("com.acme.Main.main:1;com.acme.Build.all:2;com.acme.Build.{phase}");
        format!("0..1000/10 main sample {callers};com.acme.Steps.step{step}:7")
    }));
    assert_eq!(titles(&view), ["CPU time spread out in Build.check:9"]);
    assert_eq!(costs(&view), [5_000]);
}

#[test]
fn cpu_time_that_is_spread_out_stands_after_a_fault_within_it() {
    let page = "com.acme.Main.main:1;com.acme.Shop.page:2";
    let recording = Synthetic::sampled()
        .draw_each(0..8, |step| format!("0..1000/10 main sample {page};com.acme.Steps.step{step}:7"))
        .draw(format!(
            "0..9000/1 main JavaExceptionThrow {page};com.acme.Cart.sum:3;com.acme.Text.parse:5 thrownClass=a.BadException"
        ));
    assert_eq!(
        titles(&explained(recording)),
        ["Exception storm in Text.parse:5", "CPU time spread out in Shop.page:2"]
    );
}

/// Twenty seconds from the agent. Each stack runs for `ran` milliseconds, and then waits twice as long for a CPU.
fn starved(stacks: &[String], ran: usize) -> Explanation {
    let turns = stacks.iter().zip((0..).step_by(3 * ran));
    explained(Synthetic::new(0, 20_000).jvm(7, "com.acme.Main").draw_each(turns, |(stack, start)| {
        let (end, waited) = (start + ran, 2 * ran);
        format!(
            "{start}        main ExecutionSample   {stack} cpuTime={ran}ms
             {start}+{ran}  main jetlag.WallSample {stack} samples=20 state=STATE_RUNNABLE
             {end}+{waited} main jetlag.WallSample {stack} samples=20 state=STATE_WAITING_FOR_CPU"
        )
    }))
}

#[test]
fn time_without_a_free_cpu_counts_and_is_told_from_time_on_one() {
    let view = starved(&["com.acme.Search.rank:17".to_owned()], 2_000);
    assert_eq!(titles(&view), ["CPU hotspot in Search.rank:17"]);
    assert_eq!(costs(&view), [6_000]);
    let detail = &view.findings[0].detail;
    assert!(["ran for 2 s", "0.10 cores", "took 6 s"].iter().all(|part| detail.contains(part)), "{detail}");

    let steps =
        Vec::from_iter((0..12).map(|step| format!("com.acme.Build.all:2;com.acme.Steps.step{step}:7")));
    assert_eq!(titles(&starved(&steps, 500)), ["CPU time spread out in Build.all:2"]);
    assert_eq!(titles(&starved(&steps, 100)), [""; 0]);
}

#[test]
fn pauses_are_not_blamed_on_a_method_that_allocates_little() {
    let view = explained(Synthetic::sampled().draw_each(0..10, |second| {
        let (method, size) = if second % 3 == 2 { ("Timer.beat:4", 1) } else { ("Cache.fill:9", 20) };
        format!(
            "{second}100 main   ObjectAllocationSample com.acme.{method} objectClass=[B weight={size}MiB
             {second}800 'GC 0' GarbageCollection gcId={second} sumOfPauses=100ms longestPause=100ms"
        )
    }));
    assert_eq!(titles(&view), ["GC pauses in Cache.fill:9"]);
    assert_eq!(costs(&view), [1_000]);
}

#[test]
fn pauses_of_unknown_cause_stand_before_a_client_of_the_same_jvm() {
    let pause = |second| {
        format!("{second}000 'GC 0' GarbageCollection cause=System.gc() gcId={second} sumOfPauses=700ms")
    };
    let view = explained(Synthetic::sampled().draw_each(0..10, pause).draw(CLIENT));
    assert_eq!(titles(&view), ["GC pauses", "Waiting for I/O in Load.send:2 after 0"]);
    assert_eq!(costs(&view), [7_000, 9_000]);
}

#[test]
fn growth_is_not_blamed_on_survivors_whose_method_allocated_little() {
    let view = explained(Synthetic::sampled().draw_each(0..10, |second| {
        format!(
            "{second}000 'GC 0' GCHeapSummary when='After GC' heapUsed={second}0MiB
             {second}000 'GC 0' GarbageCollection name=G1New
             {second}000 main   ObjectAllocationSample com.acme.Cache.put:9   objectClass=[B weight=10MiB
             {second}000 main   ObjectAllocationSample com.acme.Client.send:4 objectClass=[B weight=1MiB
             9900        main   OldObjectSample        com.acme.Cache.put:9   allocationTime={second}000
             9900        main   OldObjectSample        com.acme.Client.send:4 allocationTime={second}000
             9900        main   OldObjectSample        com.acme.Client.send:4 allocationTime={second}001"
        )
    }));
    assert_eq!(titles(&view), ["Heap growth in Cache.put:9"]);
    assert!(view.findings[0].basis.contains("jdk.OldObjectSample"));
}

#[test]
fn reads_that_the_wall_clock_shows_as_one_are_told_apart_by_their_events() {
    let stack = "java.lang.Thread.run;com.acme.Prices.fetch:7";
    let agents = Synthetic::new(0, 10_000)
        .jvm(7, "com.acme.Main")
        .draw(format!("0+10000 prices jetlag.WallSample {stack} state=STATE_IN_IO samples=200 path=db:5432"))
        .bytes();
    let beside = |reads: &str| {
        let jdks =
            Synthetic::sampled().draw(reads).draw("0..1000/100+100 timer ThreadSleep com.acme.Timer.run:3");
        titles(&explained_in(&analyzer_of(&[&agents, &jdks.bytes()]), ""))
    };
    assert_eq!(beside(""), [""; 0]);
    assert_eq!(
        beside(&format!("0..9000/100+100 prices SocketRead {stack} host=db port=5432")),
        ["Waiting for I/O in Prices.fetch:7"]
    );
}

#[test]
fn recorders_are_never_blamed_and_the_code_that_they_wrap_is() {
    let view = drawn(
        "0..9000/10 'JFR Periodic Tasks' sample com.acme.Gauge.emit
         0..9000/10 main                 sample com.acme.Main.main;jdk.jfr.Recording.dump
         0..2000/10 http                 sample io.pyroscope.javaagent.Labels.run;com.acme.Search.rank:17",
    );
    assert_eq!(titles(&view), ["CPU hotspot in Search.rank:17"]);
    assert_eq!(costs(&view), [2_000]);
}

#[test]
fn threads_with_nothing_to_do_are_noted_and_not_blamed() {
    let view = drawn(format!(
        "0..10000/100+100 main    ThreadSleep     com.acme.Main.main;java.lang.Thread.sleep
         0..10000/100+100 metrics ThreadSleep     com.acme.Metrics.run;com.acme.Metrics.report;java.lang.Thread.sleep
         0..10000/100+100 cache   JavaMonitorWait com.acme.Cache.run;com.acme.Cache.evict;java.lang.Object.wait
         0..10000/100+100 worker  ThreadPark      {POOL};java.util.concurrent.ThreadPoolExecutor.getTask;{PARK}
         0..9000/100+100  client  SocketRead      com.acme.Session.run;com.acme.Session.next host=10.0.0.7 port=41234"
    ));
    assert_eq!(titles(&view), [""; 0]);
    assert!(view.notes[0].contains("`Cache.evict`, `Metrics.report`, `Session.next`"), "{view:?}");
}

#[test]
fn a_lone_task_that_paces_itself_is_a_timer() {
    let sleeps = |thread: &str| {
        format!(
            "0..10000/100+100 {thread} ThreadSleep {POOL};com.acme.Feed.run;com.acme.Feed.send:5;java.lang.Thread.sleep\n"
        )
    };
    assert_eq!(titles(&drawn(sleeps("one"))), [""; 0]);
    assert_eq!(titles(&drawn(sleeps("one") + &sleeps("other"))), ["Sleeping in Feed.send:5"]);
}

#[test]
fn a_wait_deep_in_some_work_counts_whatever_its_name_and_port() {
    let deep = "com.acme.Cart.show;com.acme.Cart.load;com.acme.Stock.check";
    let view = drawn(format!(
        "0..5000/100+100 one   ThreadSleep {deep};com.acme.Stock.poll:8;java.lang.Thread.sleep
         0..9000/100+100 other SocketRead  {deep};com.acme.Stock.query:4 host=db port=33060"
    ));
    assert_eq!(titles(&view), ["Waiting for I/O in Stock.query:4", "Sleeping in Stock.poll:8"]);
    assert_eq!(costs(&view), [9_000, 5_000]);
}

#[test]
fn a_cut_stack_without_the_application_names_the_library() {
    let stack = "…org.postgresql.core.Stream.receive:3;java.net.Socket$SocketInputStream.read:9";
    let view = drawn(format!("0..9000/100+100 http SocketRead {stack} host=db port=5432"));
    assert_eq!(titles(&view), ["Waiting for I/O in Stream.receive:3"]);
    assert!(view.findings[0].basis.contains("no application frame"), "{view:?}");
}

#[test]
fn what_a_thread_waits_for_in_the_same_jvm_stands_before_its_wait() {
    // On a busy machine, the task runs for only a part of the wait.
    for ran in [7_000, 3_000] {
        let view = drawn(format!(
            "0..8000/100+100 http ThreadPark {SERVER};com.acme.Cart.show:5;java.util.concurrent.FutureTask.get;{PARK}
             0..{ran}/10     task sample     {POOL};com.acme.Search.rank:17
             {CLIENT}"
        ));
        assert_eq!(
            titles(&view),
            [
                "CPU hotspot in Search.rank:17",
                "Waiting for another thread in Cart.show:5 after 0",
                "Waiting for I/O in Load.send:2 after 1"
            ]
        );
        assert_eq!(costs(&view), [ran, 8_000, 9_000]);
    }
}

#[test]
fn findings_follow_the_selection() {
    let drawing = "
        0..4000/10      search sample           com.acme.Search.rank:17
        0..9000/100+100 cart   JavaMonitorEnter com.acme.Stock.take:3 monitorClass=com.acme.Stock";
    let analyzer = Synthetic::sampled().draw(drawing).analyzer();
    let found = |selection| {
        let findings = explained_in(&analyzer, selection).findings;
        Vec::from_iter(findings.iter().map(|finding| (finding.kind, finding.cost_ns / MILLISECOND)))
    };
    assert_eq!(found(""), [(FindingKind::LockContention, 9_000), (FindingKind::CpuHotspot, 4_000)]);
    assert_eq!(found("thread=search"), [(FindingKind::CpuHotspot, 4_000)]);
    assert_eq!(found("from=5s"), [(FindingKind::LockContention, 4_000)]);
}

#[test]
fn what_was_not_recorded_is_not_called_healthy() {
    let view = drawn("0..9000/100+100 http SocketRead host=db port=5432");
    let reason = |kind| &view.unchecked.iter().find(|each| each.kind == kind).unwrap().reason;
    assert!(reason(FindingKind::IoWait).contains("no stacks"));
    assert!(reason(FindingKind::Deadlock).contains("thread dump"));
    assert!(explained(Synthetic::new(0, 1_000).jvm(7, "com.acme.Main")).evidence.is_some());
}

/// A store sums the rows of a wide range. No recording holds such rows, so this test changes the imported ones.
#[test]
fn sums_still_tell_a_timer_from_a_wait_that_holds_up_work() {
    let future = format!("java.util.concurrent.FutureTask.get;{PARK}");
    let drawing = format!(
        "0+8000  cart   ThreadPark {POOL};com.acme.Cart.show:5;{future}
         0+10000 leader ThreadPark {POOL};com.acme.Leader.elect:9;{future}"
    );
    let bytes = Synthetic::sampled().draw(drawing).bytes();
    let mut profile =
        import(&jetlag_analysis::explain_query(), |feed| feed.read("test.jfr", &bytes[..])).unwrap();
    profile.is_summed = true;
    for series in &mut profile.series {
        let count = |weight: u64| if weight < 9_000 * MILLISECOND { 80 } else { 1 };
        let rows =
            series.samples.iter().map(|row| jetlag_profile::Sample { count: count(row.weight), ..row });
        series.samples = rows.collect();
    }
    assert_eq!(
        titles(&explained_in(&Analyzer::new(profile), "")),
        ["Waiting for another thread in Cart.show:5"]
    );
}
