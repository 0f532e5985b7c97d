//! `jetlag record -- COMMAND`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::Signal;

use super::target::*;
use crate::support::*;

/// Its temporary files go where its recording does.
fn launch(flags: &[&str], command: &Command) -> Target {
    let mut record = jetlag();
    record.args(["record", "-o", "out.jfr"]).args(flags).arg("--").arg(command.get_program());
    Target::spawn(record.args(command.get_args()).env("TMPDIR", ".").stderr(Stdio::piped()))
}

/// The exit status and the messages. Only the recording may be left.
pub fn outcome(target: &mut Target) -> (Option<i32>, String) {
    let messages = std::io::read_to_string(target.process.0.stderr.take().unwrap()).unwrap();
    let status = target.process.0.wait().unwrap().code();
    assert_eq!(
        fs::read_dir(&target.folder).unwrap().count(),
        target.recording().exists() as usize,
        "{messages}"
    );
    (status, messages)
}

#[test]
fn a_command_keeps_its_input_output_and_status_and_gets_deep_stacks() {
    for jdk in jdks() {
        let mut target = launch(&[], &java(jdk, &["-XX:+PrintCommandLineFlags"]));
        assert!(target.line().contains("-XX:+DebugNonSafepoints"));
        assert_eq!(target.line(), "ready");
        target.tell("work");
        target.tell("burn");
        target.send("exit 7");
        let (status, messages) = outcome(&mut target);
        assert!(status == Some(7) && messages.starts_with("goodbye\nWrote "), "{status:?} {messages}");
        assert!(deepest_stack(&target.recording()) > 300);
        assert_eq!(json("summary", target.recording())["thread_dumps"], 1);
    }
}

#[test]
fn a_duration_saves_early_and_a_signal_reaches_the_command() {
    for jdk in some_jdks() {
        let java = java(jdk, &[]);
        let mut wrapped = Command::new("env");
        wrapped.arg(java.get_program()).args(java.get_args());
        for command in [&java, &wrapped] {
            let mut target = launch(&["--duration", "1s"], command).ready();
            wait_until("the recording is saved", || target.recording().exists());
            target.tell("still running");
            signal(target.pid, Signal::TERM);
            assert_eq!(outcome(&mut target).0, Some(143));
            assert_eq!(json("summary", target.recording())["thread_dumps"], 1);
        }
    }

    let mut target = launch(&[], &java(newest_jdk(), &[])).ready();
    target.tell("burn");
    signal(target.pid, Signal::INT);
    assert_eq!(outcome(&mut target).0, Some(130));
    named(&json("top", target.recording())["rows"], "workloads.Spin.burn");
}

#[test]
fn a_failure_long_after_the_time_was_up_is_not_laid_on_the_recorded_time() {
    let (java, mut shell) = (java(newest_jdk(), &[]), Command::new("sh"));
    shell.args(["-c", r#"sleep 1; "$@"; exit 3"#, "sh"]).arg(java.get_program()).args(java.get_args());
    let mut target = launch(&["--duration", "3s"], &shell).ready();
    wait_until("the recording is saved", || target.recording().exists());
    // The JVM ends with its input.
    drop(target.process.0.stdin.take());
    assert_eq!(outcome(&mut target).0, Some(3));
    assert_eq!(json("summary", target.recording())["events"].get("jetlag.JvmEnd"), None);
}

#[test]
fn every_jvm_of_a_script_is_recorded_and_one_that_outlives_it_is_released() {
    for jdk in some_jdks() {
        let java = java(jdk, &[]);
        let script = r#"exec 3<&0; "$@" </dev/null >/dev/null; "$@" <&3 2>/dev/null & echo $! >&2; wait"#;
        let mut shell = Command::new("sh");
        let mut target =
            launch(&[], shell.args(["-c", script, "sh"]).arg(java.get_program()).args(java.get_args()))
                .ready();
        signal(target.pid, Signal::TERM);
        // Waiting for a child closes its input, on which the survivor lives.
        let input = target.process.0.stdin.take();
        let (status, messages) = outcome(&mut target);
        assert_eq!(status, Some(143), "{messages}");
        assert_eq!(list(&json("summary", target.recording())["jvms"]).len(), 2);
        target.pid = messages.lines().find_map(|line| line.parse().ok()).unwrap();
        assert_eq!(target.recordings(), [""; 0]);
        drop(input);
    }
}

#[test]
fn a_scripts_output_and_its_own_logging_are_unchanged() {
    // Without the agent, the greeting of JDK 8 and 11 cannot be switched off.
    let without_agent = jdks_from(17).last().map(|jdk| (jdk, "jfr"));
    for (jdk, engine) in jdks().map(|jdk| (jdk, "auto")).chain(without_agent) {
        let logging = if jdk.version == 8 { "-verbose:gc" } else { "-Xlog:gc:stdout:none" };
        let java = java(jdk, &["-XX:+UseSerialGC", "-Xms64m", "-Xmn48m", logging]);
        let mut shell = Command::new("sh");
        shell
            .args(["-c", r#"echo collect | "$@"; echo end"#, "sh"])
            .arg(java.get_program())
            .args(java.get_args());
        let mut target = launch(&["--engine", engine], &shell);
        let lines = std::iter::repeat_with(|| target.line()).take_while(|line| line != "end");
        let (logged, printed): (Vec<String>, Vec<String>) =
            lines.filter(|line| line != "Using Serial").partition(|line| line.contains("->"));
        assert_eq!(printed, ["ready", "collect"]);
        assert!(logged.iter().any(|line| line.contains("System.gc()")), "{logged:?}");
        let (status, messages) = outcome(&mut target);
        assert!(status == Some(0) && !messages.contains("warning: "), "{messages}");
        assert_eq!(json("summary", target.recording())["thread_dumps"], 1);
    }
}

#[test]
fn a_scripts_jvm_that_is_killed_leaves_what_it_had_flushed() {
    let jdk = jdks_from(17).last().unwrap();
    let java = java(jdk, &[]);
    let mut shell = Command::new("sh");
    shell
        .args(["-c", r#"exec 3<&0; "$@" <&3 & echo $!; wait"#, "sh"])
        .arg(java.get_program())
        .args(java.get_args());
    let mut target = launch(&["--engine", "jfr"], &shell);
    let (jvm, mut target) = (target.line().parse().unwrap(), target.ready());
    let repository = repository_of(jvm);
    let is_closed = |folder: &Path| folder.metadata().unwrap().mode() & 0o044 == 0;
    assert!(is_closed(repository.ancestors().nth(2).unwrap()), "other users can list {repository:?}");
    wait_until("samples are on disk, and Jetlag has found them", || {
        target.tell("burn");
        let top = jetlag().arg("top").arg(&repository).output().unwrap();
        String::from_utf8_lossy(&top.stdout).contains("Spin.burn")
            && held(target.pid).any(|path| path.starts_with(&repository))
    });
    signal(jvm, Signal::KILL);
    assert!(outcome(&mut target).1.contains("did not exit in order"));
    named(&json("top", target.recording())["rows"], "workloads.Spin.burn");
    assert!(!repository.exists(), "its chunks hold secrets");
}

#[test]
fn a_daemon_with_a_recording_of_its_own_keeps_its_chunks() {
    let java = java(newest_jdk(), &["-XX:StartFlightRecording=name=own", "-Xlog:jfr+startup=off"]);
    let mut shell = Command::new("sh");
    let script = r#"exec 3<&0; "$@" <&3 2>/dev/null & echo $!; wait"#;
    shell.args(["-c", script, "sh"]).arg(java.get_program()).args(java.get_args());
    let mut target = launch(&[], &shell);
    let (daemon, mut target) = (target.line().parse().unwrap(), target.ready());
    let repository = repository_of(daemon);
    signal(target.pid, Signal::TERM);
    let input = target.process.0.stdin.take();
    assert_eq!(target.process.0.wait().unwrap().code(), Some(143));
    assert!(target.recording().exists());
    assert!(number(&json("summary", &repository)["chunks"]) >= 1.0);
    let folder = repository.ancestors().nth(2).unwrap();
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1, "Jetlag's own files are left");
    drop(input);
}

/// The paths that a process has open.
fn held(pid: u32) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten().flat_map(|link| link.path().read_link())
}

fn repository_of(jvm: u32) -> PathBuf {
    let is_chunk =
        |path: &PathBuf| path.parent().unwrap_or(path).to_string_lossy().ends_with(&format!("_{jvm}"));
    held(jvm).find(is_chunk).expect("the JVM records").parent().unwrap().to_owned()
}

#[test]
fn a_command_that_leaves_no_recording_is_a_failure() {
    for (command, status, message) in [
        ("true", 1, "left no recording"),
        ("sh -c exit\t9", 9, "left no recording"),
        ("./missing/java", 1, "cannot run ./missing/java"),
    ] {
        let words: Vec<&str> = command.split(' ').collect();
        let (actual, messages) = outcome(&mut launch(&[], Command::new(words[0]).args(&words[1..])));
        assert!(actual == Some(status) && messages.contains(message), "{command}: {actual:?} {messages}");
    }
}
