//! No JVM crashes, hangs or computes a wrong result under the agent at its fastest.
//!
//! JETLAG_STRESS_SAMPLES sets how many CPU samples the whole test takes at least.

use std::env;

use super::*;

const INTERVAL: Duration = Duration::from_micros(100);
/// JDK 8 lacks the last.
const OTHER_EVENTS: [&str; 4] =
    ["jetlag.WallSample", "jetlag.LockHolderSample", "jetlag.ExceptionSample", "jetlag.AllocationSample"];

#[test]
fn hostile_programs_survive_sampling_and_many_starts_and_stops() {
    let runs = jdks_with_collectors(2);
    let wanted = env::var("JETLAG_STRESS_SAMPLES")
        .map_or(if is_long_form() { 500_000.0 } else { 40_000.0 }, |count| count.parse().unwrap());
    for (jdk, options) in &runs {
        let cycles = if is_long_form() && options[1].contains("G1") { 200 } else { 10 };
        stress(jdk, options, wanted / runs.len() as f64, cycles);
    }
}

fn stress(jdk: &Jdk, [unlock, collector]: &[String; 2], wanted_samples: f64, cycles: u32) {
    let workload = Workload::compile(jdk, "Stress");
    fs::write(workload.path("manifest"), "Premain-Class: workloads.Stress\nCan-Redefine-Classes: true\n")
        .unwrap();
    stdout(jdk.tool("jar").current_dir(workload.path("")).args([
        "cfm",
        "stress.jar",
        "manifest",
        "workloads",
    ]));
    let fastest = || {
        let mut session = Session::new(INTERVAL);
        (session.options.wall, session.options.rotate, session.options.events) =
            (Some(Duration::from_millis(5)), Duration::from_secs(1), 20_000);
        session
    };
    let mut session = fastest();
    let own_agent = format!("-javaagent:{}", workload.path("stress.jar").display());
    let report = format!("-XX:ErrorFile={}/hs_err_%p.log", env!("CARGO_TARGET_TMPDIR"));
    let mut target = Target::spawn(&mut workload.java(&[
        unlock,
        collector,
        &own_agent,
        &report,
        &session.launch_option(),
    ]))
    .ready();

    let (mut samples, mut broken, mut others) = (0.0, 0.0, [0; OTHER_EVENTS.len()]);
    while samples < wanted_samples {
        let chunks = if wanted_samples > 100_000.0 { 10 } else { 2 };
        wait_until("chunks are written", || {
            target.tell("alive");
            session.chunks().len() >= chunks
        });
        session.stop(&target);
        let stacks = stacks("--count --view machine", session.folder.path());
        (samples, broken) = (samples + weight(&stacks, ""), broken + weight(&stacks, "[broken"));
        let events = json("summary", session.folder.path())["events"].take();
        for (count, event) in others.iter_mut().zip(OTHER_EVENTS) {
            *count += events[event].as_u64().unwrap_or(0);
        }
        assert!(events["jetlag.DeadlockedThread"].is_null(), "the program has no deadlock");
        session = fastest();
        assert_eq!(session.attach(&target, LIBRARY_FILE), 0);
    }
    for cycle in 0..cycles {
        std::thread::sleep(Duration::from_millis(u64::from(cycle % 5) * 10));
        session.stop(&target);
        session = fastest();
        session.options.uses_perf = cycle % 2 == 0;
        assert_eq!(session.attach(&target, LIBRARY_FILE), 0);
    }
    // The JVM exits while it is being sampled.
    drop(target.process.0.stdin.take());
    wait_until("the JVM has exited", || target.process.0.try_wait().unwrap().is_some());
    assert!(target.process.0.wait().unwrap().success(), "JDK {} with {collector}", jdk.version);
    eprintln!("JDK {} with {collector}: {samples} samples, {broken} broken, {cycles} cycles", jdk.version);
    eprintln!("It also took {others:?} of {OTHER_EVENTS:?}");
    assert!(others.iter().take(if jdk.version == 8 { 3 } else { 4 }).all(|count| *count > 0));
    assert!(broken < 0.05 * samples);
}
