//! Virtual threads that have no carrier.

use super::*;
use crate::record::target::Recorder;

#[test]
#[ignore = "needs JDK 21"]
fn parked_threads_have_whole_stacks_and_their_true_weight() {
    for (jdk, collector) in jdks_from(21).zip(["-XX:+UseG1GC", "-XX:+UseZGC"].into_iter().cycle()) {
        let workload = Workload::compile(jdk, "VirtualWaits");
        let classes = workload.path("");
        let options =
            ["-XX:+EnableDynamicAgentLoading", collector, "-Dthreads=4000", "-cp", classes.to_str().unwrap()];
        let mut target = Target::spawn(&mut workload.java(&options));
        let port = target.line();
        let mut target = target.ready();
        let recorder = Recorder::start(&mut target.record("3s"));
        target.tell("collect");
        recorder.finish();

        let recording = &target.recording();
        let seconds = number(&json("top --kind wall --idle --thread ^main$", recording)["total"]);
        let waits = stacks("--kind wall --idle --contains workloads.VirtualWaits.descend", recording);
        for (method, threads) in [("sleep", 3000.0), ("join", 1000.0), ("read", 100.0)] {
            assert_near(weight(&waits, &format!("VirtualWaits.{method};")) / seconds, threads, 0.25, method);
        }
        for (stack, _) in waits {
            assert!(
                stack.contains("VirtualThread.run;") && stack.matches("descend;").count() == 31,
                "{stack}"
            );
        }
        assert!(!text("fidelity --kind wall", recording).contains("unseen"));
        let io = stacks(&format!("--kind io --subject 127.0.0.1:{port}"), recording);
        assert_near(weight(&io, "VirtualWaits.read;") / seconds, 100.0, 0.25, "the sockets");
        let futures = stacks(
            "--kind wall --idle --subject java.util.concurrent.CompletableFuture$Signaller",
            recording,
        );
        assert_near(weight(&futures, "VirtualWaits.join;") / seconds, 1000.0, 0.25, "the future");
    }
}

#[test]
#[ignore = "needs JDK 21"]
fn their_waits_for_locks_are_lock_waits() {
    for jdk in jdks_from(21) {
        super::locks::assert_contention_is_seen(jdk, "virtual", "off");
    }
}

#[test]
#[ignore = "needs JDK 21"]
fn a_jvm_that_has_had_none_says_so() {
    let workload = Workload::compile(jdks_from(21).last().unwrap(), "VirtualDeadlock");
    record(&workload, "--jdk-events off", &mut workload.java(&["-Dvirtual=none"]));
    let samplings = text("events --type jetlag.Sampling --json", workload.recording());
    assert!(samplings.contains("\"unused\"") && !samplings.contains("\"used\""), "{samplings}");
    assert!(text("deadlocks", workload.recording()).contains("No deadlock"));
}

#[test]
#[ignore = "needs JDK 21"]
fn their_deadlocks_are_found_with_both_stacks() {
    for (jdk, locks) in
        jdks_from(21).flat_map(|jdk| [(jdk, "deadlock"), (jdk, "monitors"), (jdk, "unstarted")])
    {
        let workload = Workload::compile(jdk, "VirtualDeadlock");
        record(&workload, "--jdk-events off", &mut workload.java(&[&format!("-Dvirtual={locks}")]));
        let deadlocks = json("deadlocks", workload.recording());
        assert!(text("events --type jetlag.Sampling --json", workload.recording()).contains("\"used\""));
        if locks == "unstarted" {
            assert!(deadlocks["checked"] == true && list(&deadlocks["cycles"]).is_empty(), "{deadlocks}");
            continue;
        }
        let threads = list(&deadlocks["cycles"][0]["threads"]);
        assert_eq!(threads.len(), 2, "{deadlocks}");
        assert!(
            threads.iter().all(|thread| thread.to_string().contains("VirtualDeadlock.transfer")),
            "{deadlocks}"
        );
    }
}
