//! Where the agent cannot run, the JDK samples and Jetlag says why.

use std::sync::atomic::AtomicBool;

use jetlag_attach::{Agent, Plan};

use super::*;
use crate::record::target::{CLASSES, Recorder, java, newest_jdk};

fn assert_falls_back(target: &mut Target, cause: &str) {
    let message = failure(target.record("1s").args(["--engine", "agent"]));
    assert!(message.contains(cause) && message.contains("--engine jfr"), "{message}");
    let recorder = Recorder::start(&mut target.record("1h"));
    target.tell("burn");
    let messages = recorder.stop();
    assert!(messages.contains("using the JDK's sampler") && messages.contains(cause), "{messages}");
    assert_jdk_sampled(&target.recording());
}

fn assert_jdk_sampled(recording: &Path) {
    let top = json("top", recording);
    assert!(string(&top["source"]).starts_with("jdk."), "{top}");
    named(&top["rows"], "workloads.Spin.burn");
}

#[test]
fn a_jvm_that_forbids_agents_or_whose_signal_is_taken_is_left_without_one() {
    if let Some(jdk) = jdks_from(11).last() {
        let mut target = Target::start(jdk, &["-XX:-EnableDynamicAgentLoading"]);
        assert_falls_back(&mut target, "forbids loading an agent");
        assert_eq!(copies_loaded(&target), 0);
    }
    let mut target = Target::start(newest_jdk(), &[]);
    target.tell("take SIGPROF");
    assert_falls_back(&mut target, "another profiler owns");
    assert_eq!(copies_loaded(&target), 0);
}

#[test]
fn a_second_recording_leaves_the_agent_to_the_first() {
    let mut target = Target::start(newest_jdk(), &[]);
    let first = Recorder::start(&mut target.record("1h"));
    assert_falls_back(&mut target, "at work for another recording");
    first.stop();
    // Both samplers saw the burning, and only one counts.
    let top = json("top --thread ^main$", target.recording());
    assert!(top["source"] == "Jetlag's agent" && number(&top["total"]) < 1.3e9, "{top}");
}

#[test]
#[ignore = "needs JDK 25"]
fn the_jdks_own_cpu_time_sampler_and_the_agent_leave_each_other_alone() {
    let jdk = jdks_from(25).next().unwrap();
    let mut target = Target::start(jdk, &[]);
    for (engine, source) in [("agent", "agent"), ("jfr", "CPUTime"), ("agent", "agent"), ("jfr", "CPUTime")] {
        let recorder = Recorder::start(target.record("1h").args(["--engine", engine]));
        target.tell("burn");
        recorder.stop();
        assert!(string(&json("top", target.recording())["source"]).contains(source), "{engine}");
    }
}

#[test]
fn an_agent_that_loses_its_signal_stops_and_says_so() {
    let mut target = Target::start(newest_jdk(), &[]);
    let recorder = Recorder::start(&mut target.record("1h"));
    ["take SIGPROF", "take SIGVTALRM", "burn"].into_iter().for_each(|line| target.tell(line));
    assert!(recorder.stop().contains("samples end early or are missing, because another profiler owns"));
    target.tell("unharmed");
}

#[test]
fn a_library_that_does_not_load_restarts_the_recorder_with_its_sampler() {
    for jdk in jdks() {
        let mut target = Target::start(jdk, &[]);
        // As if it were built for 64-bit Arm.
        let mut library = fs::read(&*LIBRARY).unwrap();
        library[18] = 183;
        let interval = Duration::from_millis(10);
        let agent = Agent {
            library: library.leak(),
            is_required: false,
            interval,
            wall: None,
            uses_perf: true,
            trace: Default::default(),
        };
        let plan = Plan { agent: Some(agent), ..Plan::default() };
        let jvm = jetlag_attach::find(&target.pid.to_string()).unwrap();
        let mut session = jetlag_attach::Session::start(jvm, &plan).unwrap();
        assert!(session.take_warnings().concat().contains("could not load the agent"));
        target.tell("burn");
        session.wait(&AtomicBool::new(true), |_| {});
        let files = session.finish().unwrap();
        std::io::copy(&mut &files[0], &mut File::create(target.recording()).unwrap()).unwrap();
        assert_jdk_sampled(&target.recording());
        assert_eq!(target.recordings(), [""; 0]);
    }
}

#[test]
fn a_launched_jvm_that_cannot_load_the_agent_starts_all_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let real = java(newest_jdk(), &[]);
    let script = format!(
        "#!/bin/sh\ncase $* in *-agentpath*) echo 'wrong ELF class' >&2; exit 1 ;; esac\nexec {} \"$@\"",
        real.get_program().display()
    );
    // A child that another test forks would inherit an open file, and then the script could not be run.
    fs::write(folder.path().join("script"), script).unwrap();
    stdout(std::process::Command::new("install").current_dir(&folder).args(["script", "java"]));
    let mut record = jetlag();
    record.current_dir(&folder).args(["record", "-o", "out.jfr", "--", "./java", "-cp"]).arg(&*CLASSES);
    let output = record.args(["workloads.Spin", "1"]).output().unwrap();
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stderr).contains("(wrong ELF class)"),
        "{output:?}"
    );
    assert_jdk_sampled(&folder.path().join("out.jfr"));
}
