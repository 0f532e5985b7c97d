//! `--jdk-events`: the agent with and without the JDK's recorder.

use super::*;
use crate::record::target::{Recorder, newest_jdk};

#[test]
fn without_the_recorder_every_kind_is_there_and_the_recorder_never_starts() {
    let mut target = Target::start(newest_jdk(), &[]);
    let recorder = Recorder::start(target.record("1h").args(["--jdk-events", "off"]));
    ["work", "deadlock", "collect", "burn", "burn"].into_iter().for_each(|line| target.tell(line));
    recorder.stop();
    assert!(!target.command("Thread.print").contains("JFR "));
    let recording = &target.recording();
    for (kind, method) in [
        ("cpu", "burn"),
        ("wall", "descend"),
        ("io", "read"),
        ("lock", "contend"),
        ("holder", "contend"),
        ("alloc", "allocate"),
    ] {
        assert!(weight(&stacks(&format!("--kind {kind}"), recording), &format!(".{method}")) > 0.0, "{kind}");
    }
    assert!(list(&json("gc", recording)["causes"]).iter().any(|cause| cause["cause"] == "System.gc()"));
    // The agent and the dump at the end both saw it.
    assert_eq!(list(&json("deadlocks", recording)["cycles"]).len(), 1);
    assert_eq!(json("explain", recording)["findings"][0]["kind"], "deadlock");
    assert!(text("fidelity", recording).contains("Jetlag's agent"));
    stdout(newest_jdk().tool("jfr").arg("print").arg(recording));
}

#[test]
fn with_it_a_collection_counts_once_and_a_file_chooses_its_events() {
    let mut target = Target::start(newest_jdk(), &[]);
    let events = ["jdk.GarbageCollection", "jdk.ClassLoaderStatistics"]
        .map(|event| format!(r#"<event name="{event}"><setting name="enabled">true</setting><setting name="period">everyChunk</setting></event>"#));
    let settings =
        file_with(format!(r#"<configuration version="2.0">{}</configuration>"#, events.concat()).as_bytes());
    let recorder = Recorder::start(target.record("1h").arg("--jdk-events").arg(settings.path()));
    ["collect", "collect", "collect"].into_iter().for_each(|line| target.tell(line));
    recorder.stop();
    let (events, gc) = (&json("summary", target.recording())["events"], json("gc", target.recording()));
    assert!(
        number(&events["jdk.ClassLoaderStatistics"]) > 0.0 && events["jdk.ThreadCPULoad"].is_null(),
        "{events}"
    );
    assert!(number(&events["jetlag.Collection"]) >= 3.0, "{events}");
    let explicit = list(&gc["causes"]).iter().filter(|cause| cause["cause"] == "System.gc()");
    assert_eq!(explicit.map(|cause| number(&cause["collections"])).sum::<f64>(), 3.0, "{gc}");
}

#[test]
fn a_wrong_choice_is_refused_before_any_jvm_is_touched() {
    let other = file_with(b"<html></html>");
    for (flags, cause) in [
        (["--jdk-events", "no", "--engine", "auto"], "cannot read that file"),
        (["--jdk-events", other.path().to_str().unwrap(), "--engine", "auto"], "no settings file"),
        (["--jdk-events", "off", "--engine", "jfr"], "Leave one out"),
    ] {
        let output =
            jetlag().args(["record", "-o", "never.jfr", "NoSuchProgram"]).args(flags).output().unwrap();
        assert!(
            output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }
}
