//! Who keeps a JVM's threads from a CPU: other processes, its own threads, or its limit.

use jetlag_analysis::request::Selection;
use jetlag_analysis::views::{Grade, Topic, Trust};
use jetlag_analysis::{explain, fidelity};

use super::rules::{explained, running, titles};
use crate::support::Extra::{Millis, Number, Share, State};
use crate::support::*;

const HOT: &str = "com.acme.Search.rank:17";

/// With these shares of its four processors in use, in each of ten seconds.
fn on_a_machine(recording: Synthetic, own: f32, all: f32) -> Synthetic {
    let recording = recording.event("jdk.CPUInformation", 0, "main", "", &[Number("hwThreads", 4)]);
    let load = [Share("jvmUser", own), Share("jvmSystem", 0.0), Share("machineTotal", all)];
    (0..10).fold(recording, |recording, second| {
        recording.event("jdk.CPULoad", second * 1_000, "main", "", &load)
    })
}

/// From the agent. In each second each thread runs for `ran` milliseconds, and is ready for `ready`.
fn contending(threads: usize, ran: i64, ready: i64) -> Synthetic {
    let mut recording = Synthetic::new(0, 10_000).jvm(7, "com.acme.Main");
    let wall = |state, millis| [State(state), Millis("duration", millis), Number("samples", 20)];
    for thread in (0..threads).map(|number| format!("worker-{number}")) {
        for start in (0..10_000).step_by(1_000) {
            recording = recording
                .event("jdk.ExecutionSample", start, &thread, HOT, &[Millis("cpuTime", ran)])
                .event("jetlag.WallSample", start, &thread, HOT, &wall("STATE_RUNNABLE", ran))
                .event(
                    "jetlag.WallSample",
                    start + ran,
                    &thread,
                    HOT,
                    &wall("STATE_WAITING_FOR_CPU", ready - ran),
                );
        }
    }
    recording
}

#[test]
fn other_processes_that_take_the_cpus_are_named_first_whatever_the_filter() {
    let analyzer = on_a_machine(contending(1, 100, 1_000), 0.025, 1.0).analyzer();
    let view = explain(&analyzer, &Selection::default()).unwrap();
    assert_eq!(titles(&view), ["CPU starvation", "CPU hotspot in Search.rank:17 after 0"]);
    assert_eq!((view.findings[0].cost_ns, view.findings[0].trust), (9_000 * MILLISECOND, Trust::High));
    assert!(view.findings[0].detail.contains("other processes took 97.5%"), "{view:?}");

    let filtered = Selection { thread: Some("none".into()), ..Selection::default() };
    assert_eq!(titles(&explain(&analyzer, &filtered).unwrap()), ["CPU starvation"]);
    let checks = fidelity(&analyzer, &Selection::default(), &Default::default()).unwrap().checks;
    assert!(checks.iter().any(|check| (check.topic, check.grade) == (Topic::CpuStarvation, Grade::Warning)));
}

#[test]
fn a_method_that_gets_most_of_what_it_asks_for_stays_first() {
    assert_eq!(
        titles(&explained(on_a_machine(contending(1, 700, 1_000), 0.175, 1.0))),
        ["CPU hotspot in Search.rank:17", "CPU starvation"]
    );
}

#[test]
fn a_jvm_that_queues_behind_its_own_threads_is_not_starved() {
    let hotspot = ["CPU hotspot in Search.rank:17"];
    assert_eq!(titles(&explained(on_a_machine(contending(16, 250, 1_000), 1.0, 1.0))), hotspot);
    // In bursts, while other processes use the time between them.
    assert_eq!(titles(&explained(on_a_machine(contending(16, 50, 200), 0.2, 1.0))), hotspot);
    // In bursts, beside other processes that leave processors free.
    assert_eq!(titles(&explained(on_a_machine(contending(1, 200, 400), 0.05, 0.4))), hotspot);
    // Behind its compilers, which fill the machine.
    assert_eq!(titles(&explained(on_a_machine(contending(1, 200, 400), 0.9, 1.0))), hotspot);
    // An idle machine leaves only a limit that the recording does not state.
    assert_eq!(titles(&explained(on_a_machine(contending(1, 200, 1_000), 0.05, 0.05))), hotspot);
}

#[test]
fn a_throttled_jvm_is_not_starved_even_on_a_full_machine() {
    let recording = (0..10).fold(contending(1, 200, 1_000), |recording, second| {
        let periods = [Number("cpuElapsedSlices", second * 10), Number("cpuThrottledSlices", second * 10)];
        recording.event("jdk.ContainerCPUThrottling", second * 1_000, "main", "", &periods)
    });
    assert_eq!(
        titles(&explained(on_a_machine(recording, 0.05, 1.0))),
        ["CPU throttling in Search.rank:17", "CPU hotspot in Search.rank:17 after 0"]
    );
}

#[test]
fn without_the_agent_a_full_machine_is_named_unless_a_thread_ran_freely() {
    let on_a_full_machine = |tenths: i64| {
        explained(on_a_machine(running(Synthetic::sampled(), "main", HOT, tenths), tenths as f32 / 40.0, 1.0))
    };
    let view = on_a_full_machine(2);
    assert_eq!(titles(&view), ["CPU starvation", "CPU hotspot in Search.rank:17 after 0"]);
    assert_eq!(view.findings[0].trust, Trust::Low);
    assert_eq!(titles(&on_a_full_machine(9)), ["CPU hotspot in Search.rank:17"]);
    assert_eq!(titles(&on_a_full_machine(0)), [""; 0]);
}
