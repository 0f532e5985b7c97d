//! Waits for locks, however short or long, and who held the locks meanwhile.

use super::*;
use crate::record::target::{Recorder, some_jdks};

/// A few seconds on a busy machine have far more noise than the benchmark's 10%.
const TOLERANCE: f64 = 0.3;

pub(super) fn assert_contention_is_seen(jdk: &Jdk, threads: &str, jdk_events: &str) {
    let workload = Workload::compile(jdk, "Contention");
    let flags = format!("--wall 5ms --jdk-events {jdk_events}");
    let output = record(&workload, &flags, workload.java(&[]).args(["3", threads]));
    let truth: serde_json::Value = serde_json::from_str(output.lines().last().unwrap()).unwrap();
    let (recording, own) = (&workload.recording(), "--contains workloads.Contention.lambda$main$0");
    let locks = json(&format!("locks {own}"), recording);
    let all_waits = number(&truth["post"]) + number(&truth["refresh"]);
    assert_near(number(&locks["total"]), all_waits, TOLERANCE, "all waits");
    assert_eq!(json(&format!("top --kind lock {own}"), recording)["total"], locks["total"]);

    let findings = json("explain", recording);
    for (class, waiter, holder) in [
        ("workloads.Contention$Ledger", "post", "compute"),
        ("java.util.concurrent.locks.ReentrantLock$FairSync", "refresh", "fetch"),
    ] {
        let (lock, method) = (named(&locks["rows"], class), format!("workloads.Contention.{waiter}"));
        assert!(
            (number(&lock["total"]) - number(&truth[waiter])).abs() < TOLERANCE * all_waits / 2.0,
            "{lock} of {truth}"
        );
        assert_eq!(lock["method"]["name"], method);
        assert_eq!(lock["held_in"][0]["method"]["name"], format!("workloads.Contention.{holder}"), "{lock}");
        if waiter == "refresh" {
            let is_it =
                |each: &&serde_json::Value| each["kind"] == "lock_contention" && each["method"] == method;
            let finding =
                list(&findings["findings"]).iter().find(is_it).unwrap_or_else(|| panic!("{findings}"));
            assert_near(number(&finding["cost_ns"]), number(&lock["total"]), 0.02, "the finding");
            assert!(string(&finding["detail"]).contains("Contention.fetch"), "{finding}");
        }
    }
    if threads == "platform" {
        let rows = thread_rows(recording);
        let contenders = list(&rows).iter().filter(|row| string(&row["name"]).starts_with("contender"));
        assert_near(
            contenders.map(|row| number(&row["states"]["lock"])).sum(),
            number(&locks["total"]),
            0.02,
            "threads",
        );
    }
    assert_eq!(weight(&stacks("--kind lock", recording), "jdk.jfr.internal.Periodic"), 0.0);
}

#[test]
fn short_waits_add_up_once_and_their_holders_are_named() {
    for (jdk, jdk_events) in jdks().zip(["on", "off"].into_iter().cycle()) {
        assert_contention_is_seen(jdk, "platform", jdk_events);
    }
}

#[test]
fn a_wait_that_never_ends_counts_in_every_chunk_and_its_deadlock_is_found() {
    for jdk in some_jdks() {
        let mut target = Target::start(jdk, &[]);
        target.tell("deadlock");
        let mut session = Session::new(Duration::from_millis(10));
        session.options.rotate = Duration::from_millis(500);
        assert_eq!(session.attach(&target, &LIBRARY), 0);
        wait_until("there are three chunks", || session.chunks().len() >= 3);
        session.stop(&target);
        let chunks = session.folder.path();
        let locks = json("locks --thread ^(left|right)$", chunks);
        for class in ["java.lang.Object", "java.util.concurrent.locks.ReentrantLock$NonfairSync"] {
            assert_near(
                number(&named(&locks["rows"], class)["total"]),
                number(&locks["recorded_ns"]),
                0.1,
                class,
            );
        }
        let waits = stacks("--kind lock --thread ^(left|right)$", chunks);
        assert_eq!(weight(&waits, "Resident.lambda$deadlock"), weight(&waits, ""));
        let deadlocks = json("deadlocks", chunks);
        let mut names = Vec::from_iter(
            list(&deadlocks["cycles"][0]["threads"]).iter().map(|thread| string(&thread["name"])),
        );
        names.sort_unstable();
        assert_eq!(names, ["left", "right"], "{deadlocks}");
    }
}

#[test]
fn a_wait_behind_a_selector_has_its_server() {
    let jdk = jdks().last().unwrap();
    let workload = Workload::compile(jdk, "Selecting");
    let mut target = Target::spawn(&mut workload.java(&["-cp", workload.path("").to_str().unwrap()]));
    let port = target.line();
    let target = target.ready();
    Recorder::start(target.record("2s").args(["--jdk-events", "off"])).finish();
    let waited = |thread: &str| {
        weight(
            &stacks(
                &format!("--kind io --subject 127.0.0.1:{port} --thread ^{thread}$"),
                &target.recording(),
            ),
            "",
        )
    };
    assert!(waited("asking") > 1e9);
    assert_eq!(waited("answered"), 0.0);
}
