//! Recording a JVM that runs already.

use std::fs;

use super::target::*;
use crate::support::*;

#[test]
fn a_recording_covers_every_view_with_whole_stacks_and_no_secrets() {
    for jdk in jdks() {
        let mut target = Target::spawn(java(jdk, &[]).env("PASSWORD", "open-sesame")).ready();
        target.tell("deadlock");
        let listing = target.listing();
        assert!(string(&listing["version"]).starts_with(&jdk.version.to_string()), "{listing}");
        assert!(listing["main"] == MAIN && listing["recordable"] == true, "{listing}");
        assert!(!target.path(&format!("/tmp/.java_pid{}", target.pid)).exists(), "ps must not attach");

        let recorder = Recorder::start(target.record("1h").args(["--interval", "5ms"]));
        ["work", "burn", "collect", "burn"].into_iter().for_each(|line| target.tell(line));
        let messages = recorder.stop();
        assert!(messages.starts_with("Wrote ") && messages.contains("workloads.Spin.burn"), "{messages}");
        target.tell("unharmed");
        assert_eq!(target.recordings(), [""; 0]);

        let recording = &target.recording();
        for (kind, method) in [("alloc", "allocate"), ("lock", "contend"), ("io", "read")] {
            named(&json(&format!("top --kind {kind}"), recording)["rows"], &format!("{MAIN}.{method}"));
        }
        assert!(deepest_stack(recording) > 300);
        let cpu = json("top", recording);
        assert!((4e6..9e6).contains(&(number(&cpu["total"]) / number(&cpu["samples"]))), "{cpu}");
        assert!(number(&json("gc", recording)["collections"]) >= 1.0);
        assert_eq!(list(&json("deadlocks", recording)["cycles"]).len(), 1);
        let events = &json("summary", recording)["events"];
        assert!(events["jdk.ThreadDump"] == 1 && number(&events["jdk.ThreadCPULoad"]) >= 1.0, "{events}");
        assert_eq!(events["jdk.ObjectAllocationInNewTLAB"].is_null(), jdk.version >= 16, "{events}");
        for secret in ["jdk.InitialEnvironmentVariable", "jdk.InitialSystemProperty", "jdk.SystemProcess"] {
            assert!(events[secret].is_null(), "{events}");
        }
        assert!(!String::from_utf8_lossy(&fs::read(recording).unwrap()).contains("open-sesame"));
    }
}

#[test]
fn another_recording_goes_on_and_its_stack_depth_is_left_alone() {
    for jdk in jdks() {
        let mut target = Target::start(jdk, &[]);
        target.command("JFR.start name=theirs settings=profile");
        target.tell("work");
        let recorder = Recorder::start(target.record("1h").args(["--engine", "jfr"]));
        target.tell("burn");
        assert!(recorder.stop().contains("another recording is running"));
        let [theirs] = &target.recordings()[..] else { panic!("{:?}", target.recordings()) };
        assert!(theirs.contains("theirs") && theirs.contains("running"), "{theirs}");
        assert!((60..70).contains(&deepest_stack(&target.recording())));

        // A recording that has ended makes raising the depth just as deadly.
        target.command("JFR.stop name=theirs");
        assert!(!Recorder::start(&mut target.record("100ms")).finish().contains("another recording"));
        assert!(target.command("JFR.configure").contains("Stack depth: 64"));
        target.tell("unharmed");
    }
}

#[test]
fn a_dump_taken_now_shows_the_deadlock_without_starting_the_recorder() {
    for jdk in jdks() {
        let mut target = Target::start(jdk, &["-XX:-UsePerfData"]);
        assert!(string(&target.listing()["version"]).starts_with(&jdk.version.to_string()));
        let pid = &target.pid.to_string();
        let before = deadlocks_now(pid);
        assert!(before["checked"] == true && list(&before["cycles"]).is_empty(), "{before}");
        target.tell("deadlock");
        wait_until("both threads wait", || !list(&deadlocks_now(pid)["cycles"]).is_empty());
        let deadlocks = text("deadlocks --pid", pid);
        assert!(deadlocks.contains("\"left\" waits for \"right\""), "{deadlocks}");

        // `top -H` shows the ids of threads.
        let thread = fs::read_dir(format!("/proc/{pid}/task")).unwrap().nth(1).unwrap().unwrap().file_name();
        let threads = text("threads --pid", thread);
        assert_eq!(threads.matches("DEADLOCKED").count(), 2, "{threads}");
        assert!(threads.contains("> at workloads.Resident.main(Resident.java:"), "{threads}");
        assert!(!threads.contains("JFR"), "{threads}");
        target.tell("unharmed");
    }
}

#[test]
fn a_jvm_is_found_by_its_main_class_unless_two_have_it() {
    let (jdk, folder) = (newest_jdk(), tempfile::tempdir().unwrap());
    let name = format!("OnlyOurs{}", std::process::id());
    let source = format!(
        "package a.b; class {name} {{ public static void main(String[] a) throws Exception {{ {MAIN}.main(a); }} }}"
    );
    fs::write(folder.path().join("Main.java"), source).unwrap();
    stdout(jdk.tool("javac").current_dir(&folder).args(["-d", ".", "Main.java", "-cp"]).arg(&*CLASSES));
    let class_path = format!("{}:{}", CLASSES.display(), folder.path().display());
    let start = || Target::start(jdk, &["-cp", &class_path, &format!("a.b.{name}")]);
    let record = || {
        let mut command = jetlag();
        command.current_dir(&folder).args(["record", "-o", "out.jfr", "--duration", "1s", &name]);
        command
    };
    assert!(failure(&mut record()).contains("no JVM"));

    let first = start();
    let mut recorder = Recorder::start(record().args(["--open", "--no-browser"]));
    assert!(recorder.process.line_with("http://").starts_with("http://127.0.0.1:"));
    assert_eq!(json("summary", folder.path().join("out.jfr"))["jvms"][0]["pid"], first.pid);

    let second = start();
    let message = failure(&mut record());
    assert!([first.pid, second.pid].iter().all(|pid| message.contains(&format!("{pid}  a.b."))), "{message}");
}

#[test]
fn bad_arguments_are_refused_before_anything_is_touched() {
    for arguments in [
        "-o x.jfr",
        "-o x.jfr 1 -- java",
        "-o x.jfr --duration 0s 4194305",
        "-o x.jfr --duration 1e99 4194305",
        "-o x.jfr --interval 10 4194305",
        "-o x.jfr --interval 50us 4194305",
        "-o x.jfr --max-size 12 4194305",
    ] {
        let status = jetlag().arg("record").args(arguments.split(' ')).output().unwrap().status;
        assert_eq!(status.code(), Some(2), "{arguments}");
    }
    let folder = tempfile::tempdir().unwrap();
    let record =
        |output: &str| failure(jetlag().current_dir(&folder).args(["record", "4194305", "-o", output]));
    assert!(record("missing/x.jfr").contains("a folder that exists") && record(".").contains("not a file"));
    fs::write(folder.path().join("old.jfr"), "precious").unwrap();
    assert!(record("old.jfr").contains("there is no process 4194305"));
    assert_eq!(fs::read(folder.path().join("old.jfr")).unwrap(), b"precious");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
