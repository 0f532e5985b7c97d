//! Who keeps a JVM's threads from a CPU: other processes, its own threads, or its limit.

use jetlag_analysis::fidelity;
use jetlag_analysis::views::{Grade, Topic, Trust};

use super::{costs, explained, explained_in, titles};
use crate::support::*;

const HOT: &str = "com.acme.Search.rank:17";

/// With these shares of its four processors in use, in each of ten seconds.
fn on_a_machine(recording: Synthetic, own: f32, all: f32) -> Synthetic {
    recording.draw(format!(
        "0             main CPUInformation hwThreads=4
         0..10000/1000 main CPULoad jvmUser={own:?} jvmSystem=0.0 machineTotal={all:?}"
    ))
}

/// From the agent. In each second each thread runs for `ran` milliseconds, and is ready for `ready`.
fn contending(threads: usize, ran: i64, ready: i64) -> Synthetic {
    let waited = ready - ran;
    Synthetic::new(0, 10_000).jvm(7, "com.acme.Main").draw_each(0..threads, |n| {
        format!(
            "0..10000/1000              worker-{n} ExecutionSample   {HOT} cpuTime={ran}ms
             0..10000/1000+{ran}        worker-{n} jetlag.WallSample {HOT} samples=20 state=STATE_RUNNABLE
             {ran}..10000/1000+{waited} worker-{n} jetlag.WallSample {HOT} samples=20 state=STATE_WAITING_FOR_CPU"
        )
    })
}

#[test]
fn other_processes_that_take_the_cpus_are_named_first_whatever_the_filter() {
    let analyzer = on_a_machine(contending(1, 100, 1_000), 0.025, 1.0).analyzer();
    let view = explained_in(&analyzer, "");
    assert_eq!(titles(&view), ["CPU starvation", "CPU hotspot in Search.rank:17 after 0"]);
    assert_eq!((costs(&view), view.findings[0].trust), (vec![9_000, 10_000], Trust::High));
    assert!(view.findings[0].detail.contains("other processes took 97.5%"), "{view:?}");

    assert_eq!(titles(&explained_in(&analyzer, "thread=none")), ["CPU starvation"]);
    let checks = fidelity(&analyzer, &select(""), &Default::default()).unwrap().checks;
    assert!(checks.iter().any(|check| (check.topic, check.grade) == (Topic::CpuStarvation, Grade::Warning)));
}

#[test]
fn a_method_that_gets_most_of_what_it_asks_for_stays_first() {
    let view = explained(on_a_machine(contending(1, 700, 1_000), 0.175, 1.0));
    assert_eq!(titles(&view), ["CPU hotspot in Search.rank:17", "CPU starvation"]);
    assert_eq!(costs(&view), [10_000, 3_000]);
}

#[test]
fn a_jvm_that_queues_behind_its_own_threads_is_not_starved() {
    for (threads, ran, ready, own, all, why) in [
        (16, 250, 1_000, 1.0, 1.0, "all the time"),
        (16, 50, 200, 0.2, 1.0, "in bursts, while other processes use the time between them"),
        (1, 200, 400, 0.05, 0.4, "in bursts, beside other processes that leave processors free"),
        (1, 200, 400, 0.9, 1.0, "behind its compilers, which fill the machine"),
        (1, 200, 1_000, 0.05, 0.05, "on an idle machine, so under a limit that the recording does not state"),
    ] {
        let view = explained(on_a_machine(contending(threads, ran, ready), own, all));
        assert_eq!(titles(&view), ["CPU hotspot in Search.rank:17"], "{why}");
    }
}

#[test]
fn a_throttled_jvm_is_not_starved_even_on_a_full_machine() {
    let recording = contending(1, 200, 1_000).draw_each(0..10, |second| {
        format!(
            "{second}000 main ContainerCPUThrottling cpuElapsedSlices={second}0 cpuThrottledSlices={second}0"
        )
    });
    assert_eq!(
        titles(&explained(on_a_machine(recording, 0.05, 1.0))),
        ["CPU throttling in Search.rank:17", "CPU hotspot in Search.rank:17 after 0"]
    );
}

#[test]
fn without_the_agent_a_full_machine_is_named_unless_a_thread_ran_freely() {
    let running_for = |seconds: u8| {
        let recording = Synthetic::sampled().draw(format!("0..{seconds}000/10 main sample {HOT}"));
        explained(on_a_machine(recording, f32::from(seconds) / 40.0, 1.0))
    };
    let view = running_for(2);
    assert_eq!(titles(&view), ["CPU starvation", "CPU hotspot in Search.rank:17 after 0"]);
    assert_eq!(view.findings[0].trust, Trust::Low);
    assert_eq!(titles(&running_for(9)), ["CPU hotspot in Search.rank:17"]);
    assert_eq!(titles(&running_for(0)), [""; 0]);
}
