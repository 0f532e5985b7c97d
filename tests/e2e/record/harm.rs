//! Processes that the attach signal would kill, or would make print a thread dump.

use std::fs;
use std::process::Command;

use rustix::process::Signal;

use super::target::*;
use crate::support::*;

fn remove_socket(target: &Target) {
    let socket = target.path(&format!("/tmp/.java_pid{}", target.pid));
    wait_until("the socket is there", || fs::remove_file(&socket).is_ok());
}

#[test]
fn a_process_that_is_no_jvm_gets_no_signal() {
    let mut target = Target::spawn(&mut Command::new("cat"));
    target.tell("running");
    assert!(failure(&mut target.record("1s")).contains("(cat) is not a JVM"));
    assert!(failure(jetlag().args(["threads", "--pid", &target.pid.to_string()])).contains("not a JVM"));
    target.tell("unharmed");
}

#[test]
fn under_xrs_only_the_socket_that_it_opened_itself_is_used() {
    for jdk in jdks() {
        let mut target = Target::start(jdk, &["-Xrs"]);
        assert!(text("threads --pid", target.pid.to_string()).contains("Resident.main"));
        remove_socket(&target);
        target.assert_refused("-Xrs");
        target.tell("unharmed");
    }
}

#[test]
fn disabled_attach_is_seen_with_and_without_counters() {
    const DISABLE: &str = "-XX:+DisableAttachMechanism";
    for jdk in some_jdks() {
        // Once the file is gone, only the counters know.
        let flags = tempfile::NamedTempFile::new().unwrap();
        fs::write(&flags, "+DisableAttachMechanism\n").unwrap();
        let from_file = format!("-XX:Flags={}", flags.path().display());
        let counted = Target::start(jdk, &[&from_file]);
        let uncounted = Target::start(jdk, &[&from_file, "-XX:-UsePerfData"]);
        drop(flags);
        // As a killed JVM with the same pid leaves it.
        let dead_socket = format!("/tmp/.java_pid{}", counted.pid);
        _ = std::os::unix::net::UnixListener::bind(&dead_socket);
        let by_variable = Target::spawn(java(jdk, &["-XX:-UsePerfData"]).env("JAVA_TOOL_OPTIONS", DISABLE));
        for (mut target, cause) in
            [(counted, DISABLE), (uncounted, "attach may be disabled"), (by_variable.ready(), DISABLE)]
        {
            target.assert_refused(cause);
            target.tell("unharmed");
        }
        fs::remove_file(dead_socket).unwrap();
    }
}

#[test]
fn a_jvm_that_is_starting_or_suspended_gets_no_signal() {
    for jdk in some_jdks() {
        let pause =
            ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup", "-XX:PauseAtStartupFile=paused"];
        let mut target = Target::spawn(&mut java(jdk, &pause));
        let paused = target.folder.path().join("paused");
        wait_until("it pauses", || paused.exists());
        target.assert_refused("still starting");
        fs::remove_file(paused).unwrap();
        let mut target = target.ready();

        signal(target.pid, Signal::STOP);
        wait_until("it is stopped", || target.listing()["recordable"] == false);
        target.assert_refused("kill -CONT");
        signal(target.pid, Signal::CONT);
        target.tell("unharmed");
    }
}

#[test]
fn a_jvm_that_was_only_just_started_is_waited_for() {
    for jdk in jdks() {
        // Without its class archive it starts slowly.
        let mut target = Target::spawn(&mut java(jdk, &["-Xshare:off"]));
        wait_until("it is recorded", || {
            let output = target.record("100ms").output().unwrap();
            let messages = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success() || messages.contains("still starting"), "{messages}");
            output.status.success()
        });
        assert_eq!(target.line(), "ready");
        target.tell("unharmed");
    }
}

#[test]
fn many_clients_at_once_send_one_signal_and_a_deleted_socket_spills_no_dump() {
    for jdk in jdks() {
        let mut target = Target::start(jdk, &[]);
        let pid = target.pid.to_string();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert!(text("threads --pid", &pid).contains("Resident.main")));
            }
        });
        target.tell("unharmed");
        assert!(!target.path(&format!("/tmp/.attach_pid{pid}")).exists());

        remove_socket(&target);
        if jdk.version == 8 {
            target.assert_refused("was deleted");
        } else {
            assert!(text("threads --pid", &pid).contains("Resident.main"));
        }
        target.tell("unharmed");
    }
}

#[test]
fn a_jvm_without_a_recorder_is_left_to_the_agent_and_still_gives_dumps() {
    for jdk in jdks() {
        // Later versions load the module when they are asked to record.
        let option = if jdk.version == 11 { "--limit-modules=java.base" } else { "-XX:-FlightRecorder" };
        let mut target = Target::start(jdk, &[option]);
        let message = failure(target.record("1s").args(["--engine", "jfr"]));
        assert!(message.contains("no Flight Recorder") && message.contains("jdk.jfr module"), "{message}");
        assert!(Recorder::start(&mut target.record("300ms")).finish().contains("only the agent records"));
        named(&thread_rows(&target.recording()), "main");
        assert!(text("threads --pid", target.pid.to_string()).contains("Resident.main"));
        target.tell("unharmed");
    }
}
