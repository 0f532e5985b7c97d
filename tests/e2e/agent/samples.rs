//! What the agent's samples say, against what the programs are known to do.

use std::collections::BTreeMap;

use super::*;
use crate::record::target::{Recorder, some_jdks};

#[test]
fn cpu_time_lands_under_the_phase_that_used_it() {
    let runs = jdks().map(|jdk| (jdk, "--interval 2ms", "3"));
    for (jdk, flags, seconds) in runs.chain(jdks().last().map(|jdk| (jdk, "--interval 2ms --no-perf", "6"))) {
        let workload = Workload::compile(jdk, "Truth");
        let output = record(&workload, flags, workload.java(&[]).arg(seconds));
        let truth: BTreeMap<String, f64> = serde_json::from_str(output.lines().last().unwrap()).unwrap();
        let stacks = stacks("--thread ^worker$", &workload.recording());
        let found = |phase: &String| weight(&stacks, &format!(";{phase}"));
        let [true_total, found_total] = [truth.values().sum::<f64>(), truth.keys().map(found).sum()];
        let errors = truth.iter().map(|(phase, used)| (used / true_total - found(phase) / found_total).abs());
        // A busy machine leaves few samples. The benchmark holds the agent to far less.
        let error = errors.sum::<f64>() / 2.0;
        assert!(error < 0.08, "{flags}: {error} of {truth:?}");
        assert!((0.95..1.05).contains(&(found_total / true_total)), "{found_total} of {true_total}");
    }
}

#[test]
fn each_thread_has_its_state_and_its_whole_stack() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "States");
        let mut java = workload.java(&["-cp", workload.path("").to_str().unwrap()]);
        let mut target = Target::spawn(&mut java);
        let port = target.line();
        let mut target = target.ready();
        let recorder = Recorder::start(target.record("1h").args(["--engine", "agent", "--interval", "1ms"]));
        ["burn", "collect", "collect", "collect"].into_iter().for_each(|line| target.tell(line));
        recorder.stop();
        target.tell("unharmed");

        let recording = &target.recording();
        let threads = thread_rows(recording);
        for (thread, state) in [
            ("computing", "running"),
            ("sleeping", "sleeping"),
            ("waiting", "waiting"),
            ("entering", "lock"),
            ("locking", "lock"),
            ("reading", "io"),
            ("reading-with-timeout", "io"),
        ] {
            let times = named(&threads, thread)["states"].as_object().unwrap();
            // On a busy machine, a thread that computes also waits for a CPU, and long for the collector.
            let [queued, stopped] = ["runnable", "waiting"]
                .map(|other| if state == "running" { number(&times[other]) } else { 0.0 });
            let (expected, all) = (number(&times[state]) + queued, times.values().map(number).sum::<f64>());
            assert!(
                expected > 0.5e9_f64.max(queued) && expected > 0.7 * (all - stopped),
                "{thread}: {times:?}"
            );
        }
        assert!(
            weight(&stacks(&format!("--kind io --subject 127.0.0.1:{port}"), recording), "States.read") > 1e9
        );

        assert_eq!(weight(&stacks("--kind io --native", recording), "read0;[unknown"), 0.0);
        let busy = stacks("--kind wall --view expert --native", recording);
        assert!(weight(&busy, "AttachListener::dequeue") < 0.5e9, "JDK {}", jdk.version);
        let computing = stacks("--thread ^computing$", recording);
        let is_whole = |stack: &str| {
            stack.starts_with("java.lang.Thread.run;") && stack.matches("descend").count() == 5001
        };
        // On a busy machine the agent's own thread may come too late to empty its buffers.
        let lost = weight(&computing, "[not sampled");
        assert!(lost < 0.2 * weight(&computing, ""), "JDK {}: {lost} ns lost", jdk.version);
        // A walk may fail now and then, as long as it says so.
        assert!(weight(&computing, "[broken") < 0.02 * weight(&computing, ""), "JDK {}", jdk.version);
        let is_marked = |stack: &str| stack.starts_with("[not sampled") || stack.starts_with("[broken");
        for (stack, _) in computing.iter().filter(|(stack, _)| !is_marked(stack)) {
            let (depth, rest) =
                (stack.matches("descend").count(), stack.replace("workloads.States.descend;", ""));
            assert!(is_whole(stack), "JDK {}: {depth} calls deep in {rest}", jdk.version);
        }
        let collector = stacks("--view expert --thread ^(VM.Thread|GC|G1)", recording);
        // Without its debug symbols, glibc has no names for the first two frames of a thread.
        let whole = weight(&collector, "start_thread;") + weight(&collector, "libc.so.6;libc.so.6;");
        assert!(whole > 0.5 * weight(&collector, ""), "{collector:?}");
    }
}

#[test]
fn a_native_thread_that_attaches_again_and_again_keeps_its_cpu_time() {
    for jdk in some_jdks() {
        let workload = Workload::compile(jdk, "Callbacks");
        let library = native_library(jdk, &workload, "callbacks");
        record(&workload, "--interval 10ms", workload.java(&[]).arg(library));
        let used = number(&json("top --view machine --thread ^callback$", workload.recording())["total"]);
        assert!((0.85e9..1.2e9).contains(&used), "{used} ns of a true second");
    }
}

#[test]
fn it_samples_under_the_jdks_signal_chaining() {
    let jdk = jdks_from(11).last().unwrap();
    let (workload, session) = (Workload::compile(jdk, "Truth"), Session::new(Duration::from_millis(2)));
    let mut java = workload.java(&[&session.launch_option()]);
    stdout(java.arg("1").env("LD_PRELOAD", jdk.home.join("lib/libjsig.so")));
    assert!(weight(&stacks("--thread ^worker$", session.folder.path()), "Truth.arithmetic") > 0.0);
}

#[test]
#[ignore = "needs JDK 21"]
fn work_on_virtual_threads_is_under_their_own_frames() {
    for jdk in jdks_from(21) {
        let workload = Workload::compile(jdk, "VirtualThreads");
        record(&workload, "--interval 2ms", &mut workload.java(&[]));
        for kind in ["cpu", "wall"] {
            let stacks =
                stacks(&format!("--kind {kind} --contains workloads.Spin.burn"), &workload.recording());
            let [named, nameless] = ["named;", "nameless;"].map(|method| weight(&stacks, method));
            assert!(
                named > 0.0 && nameless > 0.0 && named + nameless > 0.99 * weight(&stacks, ""),
                "{stacks:?}"
            );
            assert_eq!(weight(&stacks, "ForkJoinPool"), 0.0, "{stacks:?}");
        }
    }
}

#[test]
fn the_jdks_own_tool_reads_the_joined_file() {
    for jdk in some_jdks() {
        let workload = Workload::compile(jdk, "Spin");
        record(&workload, "--wall 20ms", workload.java(&[]).arg("3"));
        let summary = json("summary", workload.recording());
        assert_eq!(list(&summary["jvms"]).len(), 1, "{summary}");
        let jfr = |words: &[&str]| stdout(jdk.tool("jfr").args(words).arg(workload.recording()));
        for event in ["jdk.ExecutionSample", "jetlag.WallSample"] {
            let printed = jfr(&["print", "--events", event]);
            assert_eq!(summary["events"][event], printed.matches(&format!("{event} {{")).count());
            assert!(printed.contains("workloads.Spin.descend(int) line: 16"), "{printed}");
        }
        let counts = jfr(&["summary"]);
        let count = counts.lines().find_map(|line| line.trim().strip_prefix("jetlag.WallSample"));
        assert_eq!(
            count.unwrap().split_whitespace().next().unwrap(),
            summary["events"]["jetlag.WallSample"].to_string()
        );

        // The recorder and the agent both saw this thread, and it is one.
        let threads = thread_rows(&workload.recording());
        assert_eq!(
            list(&threads).iter().filter(|thread| string(&thread["name"]).starts_with("spinner")).count(),
            1
        );
    }
}
