//! Dumps that real JVMs seldom write. The end-to-end tests cover the usual ones.

use jetlag_profile::{Id, JvmId, Profile, ThreadDump, TimeRange, Timestamp};
use proptest::prelude::*;

use super::checks::{Checks, parse};
use super::{stuck, wait_graph};
use crate::base::Analyzer;

const END: &str = "JNI global refs: 5, weak refs: 0\n";

/// The lines of `body` are split at ` | `, and the first is the state.
fn thread(id: u64, name: &str, cpu: &str, body: &str) -> String {
    let body = body.replace(" | ", "\n\t");
    format!("\"{name}\" #{id} prio=5 cpu={cpu}ms tid=0x{id:x} nid=0x1\n   java.lang.Thread.State: {body}\n\n")
}

fn blocked(id: u64, awaited: u64, held: u64) -> String {
    let locks = format!("- waiting to lock <0x{awaited}> (a a.Lock) | - locked <0x{held}> (a a.Lock)");
    thread(
        id,
        &format!("t{id}"),
        "1.00",
        &format!("BLOCKED (on object monitor) | at a.Job.run(Job.java:1) | {locks}"),
    )
}

/// Each cycle as `members <- threads behind`.
fn cycles(text: &str) -> Vec<String> {
    let threads = parse(text).threads;
    let names =
        |list: &[usize]| list.iter().map(|index| &*threads[*index].name).collect::<Vec<_>>().join(" ");
    let cycles = wait_graph::cycles(&wait_graph::blockers(&threads));
    cycles.iter().map(|cycle| format!("{} <- {}", names(&cycle.members), names(&cycle.behind))).collect()
}

/// The names of the stuck threads, given each dump's JVM, time in milliseconds and text.
fn stuck(dumps: &[(usize, i64, &str)]) -> Vec<String> {
    let dumps = dumps.iter().map(|(jvm, millis, text)| ThreadDump {
        jvm: JvmId::from_index(*jvm),
        time: Timestamp(millis * 1_000_000),
        text: (*text).to_owned(),
    });
    let analyzer = Analyzer::new(Profile { dumps: dumps.collect(), ..Profile::default() });
    let checks = Checks::within(analyzer.profile(), TimeRange::ALL).readable;
    let occurrences = stuck::find(analyzer.profile(), &checks).into_keys();
    let mut names: Vec<_> =
        occurrences.map(|seen| checks[seen.check].dump.threads[seen.thread].name.clone()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

#[test]
fn a_queue_behind_a_cycle_is_not_part_of_it() {
    let text =
        [blocked(1, 2, 1), blocked(2, 4, 2), blocked(3, 4, 3), blocked(4, 3, 4), blocked(5, 9, 5)].concat();
    assert_eq!(cycles(&text), ["t3 t4 <- t1 t2"]);
    assert_eq!(cycles(&text.replace('\n', "\r\n")), ["t3 t4 <- t1 t2"]);
    assert!(!parse(&text).is_complete && parse(&(text + END)).is_complete);
}

#[test]
fn a_ring_of_fifty_thousand_threads_is_one_cycle() {
    let text: String = (0..50_000).map(|id| blocked(id, (id + 1) % 50_000, id)).collect();
    let cycles = wait_graph::cycles(&wait_graph::blockers(&parse(&text).threads));
    assert_eq!(cycles.iter().map(|cycle| cycle.members.len()).collect::<Vec<_>>(), [50_000]);
}

#[test]
fn listed_synchronizers_close_a_cycle_without_the_jvms_report() {
    let parked = "WAITING (parking) | at sun.misc.Unsafe.park(Native Method) \
        | - parking to wait for  <0x2> (a a.Sync) | Locked ownable synchronizers: | - <0x1> (a a.Sync)";
    let other = parked.replace("<0x2>", "<0x3>").replace("<0x1>", "<0x2>").replace("<0x3>", "<0x1>");
    assert_eq!(cycles(&(thread(1, "a", "0", parked) + &thread(2, "b", "0", &other))), ["a b <- "]);
}

#[test]
fn a_name_that_imitates_a_deadlock_stays_a_name() {
    let name = format!("x\" #6 tid=0x6 nid=0x1\n\n{}{}{END}\"y", blocked(7, 8, 7), blocked(8, 7, 8));
    let text = format!(
        "_java_thread_list=0x9, length=1, elements={{\n0x1\n}}\n\n{}{END}",
        thread(1, &name, "0", "NEW")
    );
    assert_eq!(parse(&text).threads.iter().map(|thread| &thread.name).collect::<Vec<_>>(), [&name]);
}

#[test]
fn a_mounted_virtual_thread_lies_above_its_carrier() {
    let text = "\"carrier\" #24 [9] daemon cpu=1,50ms tid=0x1  [0x2]\n   Carrying virtual thread #23\n\
        \tat jdk.internal.vm.Continuation.run(java.base@25/Continuation.java:251)\n   Mounted virtual thread #23\n\
        \tat a.Job$$Lambda/0x01.run (fast)(app//Job.kt:4)\n";
    let carrier = &parse(text).threads[0];
    assert_eq!((carrier.carries, carrier.cpu.map(|cpu| cpu.0)), (Some(23), Some(1_500_000)));
    assert_eq!(carrier.frames[0].place(), ("a.Job$$Lambda/0x01", "run (fast)", "Job.kt:4"));
    assert_eq!(carrier.frames[1].location, "Continuation.java:251");
}

const OPENJ9: &str = "\
\"a\" J9VMThread: 0000A tid: 1 nid: 7 prio: 5 state: B rawStateValue: 0x2 blocked on: x/Right@00F2
at x/Job.run(Job.java:3(Compiled Code))
\t(entered lock: x/Left@00F1)

\"b\" J9VMThread: 0000B tid: 2 nid: 8 prio: 5 state: B rawStateValue: 0x2 blocked on: x/Left@00F1
at x/Job.run(Bytecode PC: 12)
\t(entered lock: x/Right@00F2)

\"c\" J9VMThread: 0000C tid: 3 nid: 9 prio: 5 state: CW rawStateValue: 0x4 waiting on: x/Left@00F1
at java/lang/Object.waitImpl(Native Method)
at x/Job.pause(Job.java:9)
\t(entered lock: x/Left@00F1)

Number of threads: 3";

#[test]
fn openj9_has_its_own_format() {
    assert_eq!(cycles(OPENJ9), ["a b <- "]);
    let dump = parse(OPENJ9);
    assert!(dump.is_complete && !dump.covers_synchronizers);
    let frame = &dump.threads[0].frames[0];
    assert_eq!((&*frame.class_name(), frame.location), ("x.Job", "Job.java:3"));
}

#[test]
fn stuck_takes_time_and_one_jvm() {
    let text = &blocked(1, 2, 3);
    assert_eq!(
        stuck(&[(0, 0, text), (1, 500, &blocked(1, 2, 3).replace(":1", ":2")), (0, 1000, text)]),
        ["t1"]
    );
    assert!(stuck(&[(0, 0, text), (1, 1000, text)]).is_empty());
    assert!(stuck(&[(0, 0, text), (0, 20, text)]).is_empty());
}

#[test]
fn cpu_time_clears_a_sleeper_and_not_an_endless_loop() {
    let at = |cpu: &str| {
        let sleeping =
            "TIMED_WAITING (sleeping) | at java.lang.Thread.sleep(Native Method) | at a.Job.run(Job.java:1)";
        let looping = "RUNNABLE | at a.Job.run(Job.java:2)";
        thread(1, "ticker", cpu, sleeping)
            + &thread(2, "sleeper", "1", sleeping)
            + &thread(3, "loop", cpu, looping)
    };
    let dumps = [(0, 0, &*at("1")), (0, 1000, &at("900")), (0, 2000, &at("1800"))];
    assert_eq!(stuck(&dumps[..2]), ["sleeper"]);
    assert_eq!(stuck(&dumps), ["loop", "sleeper"]);
}

#[test]
fn a_librarys_own_loop_is_idle_and_its_wait_for_a_request_is_not() {
    let wait = "WAITING (on object monitor) | at java.lang.Object.wait(Native Method) | at org.apache.Pool.run(Pool.java:1)";
    let deep = " | at org.apache.Filter.run(Filter.java:1)".repeat(10);
    let text = &[
        thread(1, "housekeeper", "1", wait),
        thread(2, "request", "1", &format!("{wait} | at a.Job.run(Job.java:1)")),
        thread(3, "filter", "1", &format!("{wait}{deep}")),
    ]
    .concat();
    assert_eq!(stuck(&[(0, 0, text), (0, 1000, text)]), ["filter", "request"]);
}

fn shuffled_dump() -> impl Strategy<Value = String> {
    let report = "Found one Java-level deadlock:\n\"t1\":\n  waiting for ownable synchronizer 0x2, (a a.Sync),\n  \
        which is held by \"t2\"\nJava stack information\n   Mounted virtual thread #1\nelements={0x1}\n";
    let text = [&blocked(1, 2, 1), &blocked(2, 1, 2), END, report, OPENJ9, "\n\"é"].concat();
    let piece = (0..text.chars().count(), 0..400usize);
    prop::collection::vec(piece, 0..12).prop_map(move |pieces| {
        pieces.iter().flat_map(|(start, length)| text.chars().skip(*start).take(*length)).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(if std::env::var_os("JETLAG_FULL").is_some() { 100_000 } else { 2000 }))]

    #[test]
    fn damaged_dumps_yield_only_closed_cycles(text in shuffled_dump()) {
        let threads = parse(&text).threads;
        for cycle in wait_graph::cycles(&wait_graph::blockers(&threads)) {
            for (waiter, owner) in cycle.members.iter().zip(cycle.members.iter().cycle().skip(1)) {
                prop_assert!(threads[*owner].holds.contains(&threads[*waiter].awaits.unwrap().id));
            }
        }
        prop_assert!(stuck(&[(0, 0, &text), (0, 1000, &text)]).len() <= threads.len());
    }

    #[test]
    fn the_graph_agrees_with_following_each_thread(targets in prop::collection::vec(0..14usize, 12)) {
        let blockers: Vec<_> = targets.iter().map(|target| Some(*target).filter(|target| *target < 12)).collect();
        let cycles = wait_graph::cycles(&blockers);
        for start in 0..12 {
            let path: Vec<usize> = std::iter::successors(blockers[start], |next| blockers[*next]).take(13).collect();
            let is_member = path.contains(&start);
            let count = |list: fn(&wait_graph::Cycle) -> &Vec<usize>| cycles.iter().filter(|cycle| list(cycle).contains(&start)).count();
            prop_assert_eq!(count(|cycle| &cycle.members), usize::from(is_member));
            prop_assert_eq!(count(|cycle| &cycle.behind), usize::from(!is_member && path.len() == 13));
        }
    }
}
