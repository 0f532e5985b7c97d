//! OpenJ9's protocol, against a stand-in that follows its source.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::target::*;
use crate::support::*;

/// The folder in which stand-ins advertise themselves, with the recording that they hand out.
fn common_folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let java = java(newest_jdk(), &[]);
    let mut record = jetlag();
    record.args(["record", "-o"]).arg(folder.path().join("sample.jfr")).arg("--");
    stdout(record.arg(java.get_program()).args(java.get_args()));
    folder
}

fn stand_in(launcher: &str, version: &str, common: &Path) -> Target {
    let words: Vec<&str> = launcher.split(' ').collect();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).arg(tests_folder().join("fixtures/openj9_stand_in.py")).arg(version);
    command
        .arg(common.join("sample.jfr"))
        .arg(format!("-Dcom.ibm.tools.attach.directory={}", common.display()));
    Target::spawn(&mut command).ready()
}

#[test]
fn one_of_several_jvms_is_dumped_and_recorded_without_a_signal() {
    let common = common_folder();
    let mut old = stand_in("python3", "17.0.14", common.path());
    let mut target = stand_in("python3", "17.0.15", common.path());
    let listing = target.listing();
    assert!(listing["vm"] == "OpenJ9" && listing["version"] == "17.0.15" && listing["recordable"] == true);
    old.assert_refused("Semeru 11.0.27, 17.0.15, 21.0.7");

    let deadlocks = deadlocks_now(&old.pid.to_string());
    assert_eq!(named(&deadlocks["cycles"][0]["threads"], "left: 🚀")["method"], "com.acme.Refunds.refund");

    let recorder = Recorder::start(&mut target.record("1h"));
    assert!(failure(&mut target.record("1s")).contains("one recording at a time"));
    recorder.stop();
    assert_eq!(fs::read(target.recording()).unwrap(), fs::read(common.path().join("sample.jfr")).unwrap());

    target.tell("flood");
    let messages = Recorder::start(target.record("1h").args(["--max-size", "1MiB"])).finish();
    assert!(messages.contains("size limit of 1.0 MiB"), "{messages}");

    fs::remove_dir_all(common.path().join(format!("id-{}", target.pid))).unwrap();
    assert!(failure(&mut target.record("1s")).contains("does not advertise itself"));
    old.tell("unharmed");
    target.tell("retire");
}

#[test]
#[ignore = "needs root"]
fn a_jvm_with_its_own_network_and_semaphores_is_reached() {
    let common = common_folder();
    let mut target = stand_in("unshare --net --ipc python3", "21.0.7", common.path());
    Recorder::start(&mut target.record("100ms")).finish();
    target.tell("unharmed");
}
