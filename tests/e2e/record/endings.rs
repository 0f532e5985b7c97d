//! A recording whose JVM or client ends before it does.

use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::process::Signal;

use super::target::*;
use crate::support::*;

#[test]
fn a_jvm_that_exits_leaves_its_whole_recording() {
    for jdk in some_jdks() {
        let mut target = Target::start(jdk, &[]);
        let recorder = Recorder::start(&mut target.record("1h"));
        target.tell("burn");
        target.send("exit 0");
        let messages = recorder.finish();
        assert!(messages.contains("the JVM ended") && !messages.contains("killed"), "{messages}");
        named(&json("top", target.recording())["rows"], "workloads.Spin.burn");
    }
}

#[test]
fn a_jvm_that_is_killed_leaves_what_it_had_flushed() {
    let jdk = jdks_from(17).last().unwrap();
    let mut target = Target::start(jdk, &["-Djava.io.tmpdir=."]);
    let recorder = Recorder::start(target.record("1h").args(["--engine", "jfr"]));
    let repository = target.folder.path().to_owned();
    wait_until("samples are on disk", || {
        target.tell("burn");
        let top = jetlag().arg("top").arg(&repository).output().unwrap();
        String::from_utf8_lossy(&top.stdout).contains("Spin.burn")
    });
    // As in the middle of a flush, when the chunk is longer than its header says.
    signal(target.pid, Signal::STOP);
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let chunk = entries(&repository).filter(|path| path.is_dir()).flat_map(|folder| entries(&folder)).max();
    let chunk = chunk.unwrap();
    assert_eq!(chunk.parent().unwrap().metadata().unwrap().mode() & 0o077, 0, "other users can read it");
    fs::File::options().append(true).open(chunk).unwrap().write_all(&[7; 5000]).unwrap();
    signal(target.pid, Signal::KILL);
    assert!(recorder.finish().contains("the JVM was killed"));
    named(&json("top", target.recording())["rows"], "workloads.Spin.burn");
}

#[test]
fn the_agents_samples_outlive_a_killed_jvm_of_any_version() {
    let mut target = Target::start(jdks().next().unwrap(), &[]);
    let recorder = Recorder::start(&mut target.record("1h"));
    // Each takes a second, which is also how often the agent flushes.
    ["burn"; 5].into_iter().for_each(|line| target.tell(line));
    signal(target.pid, Signal::KILL);
    assert!(recorder.finish().contains("the JVM was killed"));
    named(&json("top", target.recording())["rows"], "workloads.Spin.burn");
}

#[test]
fn a_killed_client_leaves_a_recording_that_ends_by_itself() {
    for jdk in some_jdks() {
        let mut target = Target::start(jdk, &[]);
        // A client that is merely late must still get the data.
        let late = Recorder::start(target.record("3s").args(["--engine", "jfr"]));
        signal(late.process.0.id(), Signal::STOP);
        let before = target.recordings();
        drop(Recorder::start(&mut target.record("3s")));
        let orphan = target.recordings().into_iter().find(|line| !before.contains(line)).unwrap();
        wait_until("both have ended", || target.recordings().is_empty());
        signal(late.process.0.id(), Signal::CONT);
        late.finish();
        assert!(number(&json("summary", target.recording())["thread_dumps"]) >= 1.0);

        let name = orphan.split([' ', '=', '"']).find(|word| word.starts_with("jetlag-")).unwrap();
        let folder = target.path(&format!("/tmp/{name}"));
        assert!(number(&json("summary", folder.join("recording.jfr"))["chunks"]) >= 1.0);
        fs::remove_dir_all(folder).unwrap();
        target.tell("unharmed");
    }
}
