//! JVMs that the JDK's recorder would harm, and some that only look so.

use std::fs;
use std::process::Command;
use std::time::Duration;

use jetlag_attach::{Agent, ChunkFolder, Plan, Session, Trace, find};

use super::target::*;
use crate::support::*;

/// `state` is the options, and then the arguments of `Hardship`.
fn hard_pressed(jdk: &Jdk, state: &str) -> Target {
    let words = format!("-XX:+ExitOnOutOfMemoryError {}", state.replace(": ", " workloads.Hardship "));
    Target::start(jdk, &words.split(' ').collect::<Vec<&str>>())
}

/// Gives Jetlag's messages, and whether the JDK's recorder took part.
fn record_a_burn(target: &mut Target) -> (String, bool) {
    let recorder = Recorder::start(&mut target.record("1h"));
    target.tell("burn");
    let messages = recorder.stop();
    named(&json("top", target.recording())["rows"], "workloads.Spin.burn");
    target.tell("unharmed");
    let summary = json("summary", target.recording());
    assert_eq!(summary["thread_dumps"], 1, "{messages}");
    (messages, !summary["events"]["jdk.ActiveSetting"].is_null())
}

fn assert_agent_records_alone(mut target: Target, cause: &str) {
    let refusal = failure(target.record("1s").args(["--engine", "jfr"]));
    assert!(refusal.contains(cause) && refusal.contains("Restart it"), "{refusal}");
    let (messages, has_recorder) = record_a_burn(&mut target);
    assert!(messages.contains("only the agent records") && messages.contains(cause), "{messages}");
    assert!(!has_recorder && !find(&target.pid.to_string()).unwrap().facts().has_used_recorder());
}

#[test]
fn a_jvm_that_is_short_of_heap_or_metaspace_lives_and_is_sampled() {
    for jdk in some_jdks() {
        for (state, cause) in [
            ("-XX:MaxMetaspaceSize=16m: metaspace 3", "of its metaspace left"),
            (
                "-XX:-UsePerfData -XX:CompressedClassSpaceSize=4m: class-space 1",
                "of its compressed class space left",
            ),
            ("-XX:-UsePerfData -XX:+UseSerialGC: heap 4", "of its heap left"),
        ] {
            assert_agent_records_alone(hard_pressed(jdk, state), cause);
        }
    }
}

#[test]
fn a_heap_that_is_full_of_garbage_is_recorded_in_full() {
    for (jdk, collector) in some_jdks().into_iter().zip(["Parallel", "G1"].into_iter().cycle()) {
        let (messages, has_recorder) =
            record_a_burn(&mut hard_pressed(jdk, &format!("-XX:+Use{collector}GC: garbage 7")));
        assert!(has_recorder && !messages.contains("warning"), "{messages}");
    }
}

fn continuous_plan(target: &Target) -> Plan {
    let library = fs::read(text("agent", target.folder.path()).trim()).unwrap().leak();
    let interval = Duration::from_millis(10);
    let agent = Agent {
        library,
        is_required: false,
        interval,
        wall: None,
        uses_perf: false,
        trace: Trace::default(),
    };
    Plan { agent: Some(agent), rotation: Some(interval * 100), ..Plan::default() }
}

#[test]
fn a_continuous_session_in_a_jvm_that_is_short_has_only_the_agent() {
    let mut target = hard_pressed(newest_jdk(), "-XX:MaxMetaspaceSize=16m: metaspace 3");
    let (plan, pid) = (continuous_plan(&target), target.pid.to_string());
    let mut session = Session::start(find(&pid).unwrap(), &plan).unwrap();
    target.tell("burn");
    session.rotate().unwrap();
    let mut adopted = Session::adopt(find(&pid).unwrap(), session.name(), &plan).unwrap();
    adopted.rotate().unwrap();
    adopted.stop().unwrap();
    assert!(session.engines().risk().is_some() && adopted.agent_chunks.as_ref().unwrap().held().count() > 0);
    assert!(!find(&pid).unwrap().facts().has_used_recorder());
    target.tell("unharmed");
}

#[test]
fn a_continuous_session_gets_the_recorder_once_there_is_room_and_can_then_be_adopted() {
    for jdk in some_jdks() {
        let mut target = hard_pressed(jdk, "-XX:+UseSerialGC: heap 4");
        let (plan, pid) = (continuous_plan(&target), target.pid.to_string());
        let mut session = Session::start(find(&pid).unwrap(), &plan).unwrap();
        session.rotate().unwrap();
        assert!(!find(&pid).unwrap().facts().has_used_recorder());

        target.tell("release");
        session.rotate().unwrap();
        assert!(session.engines().risk().is_none());
        for recordings in [1, 2, 1] {
            assert_eq!(target.recordings().len(), recordings);
            session.rotate().unwrap();
        }
        let mut adopted = Session::adopt(find(&pid).unwrap(), session.name(), &plan).unwrap();
        assert!(adopted.is_intact());
        adopted.stop().unwrap();
        assert_eq!(target.recordings(), [""; 0]);
        let chunks = adopted.recorder_chunks.iter().flat_map(ChunkFolder::held);
        // The older of its two recordings spanned three chunks, and stopping it began a fourth.
        assert_eq!(chunks.filter(|(_, file)| file.metadata().unwrap().len() > 0).count(), 4);
        target.tell("unharmed");
    }
}

#[test]
fn a_continuous_session_whose_agent_does_not_load_goes_on_with_the_jdks_sampler() {
    for jdk in some_jdks() {
        let mut target = Target::start(jdk, &[]);
        let mut plan = continuous_plan(&target);
        plan.agent = plan.agent.map(|agent| Agent { library: b"no library", ..agent });
        let mut session = Session::start(find(&target.pid.to_string()).unwrap(), &plan).unwrap();
        assert!(session.engines().obstacle().is_some() && session.is_intact());
        session.rotate().unwrap();
        target.tell("burn");
        session.stop().unwrap();
        assert_eq!(target.recordings(), [""; 0]);
        let mut output = fs::File::create(target.recording()).unwrap();
        for (_, mut chunk) in session.recorder_chunks.iter().flat_map(ChunkFolder::held) {
            std::io::copy(&mut chunk, &mut output).unwrap();
        }
        named(&json("top", target.recording())["rows"], "workloads.Spin.burn");
    }
}

#[test]
fn a_jvm_with_the_thread_names_of_jdk_26_is_recorded() {
    let mut target = hard_pressed(newest_jdk(), "-Xss1m: jdk-26-names 0");
    let names = stdout(Command::new("sh").args(["-c", &format!("cat /proc/{}/task/*/comm", target.pid)]));
    assert!(names.contains("VM Peri..Thread\n"), "{names}");
    assert!(record_a_burn(&mut target).1);
}

#[test]
fn a_jvm_whose_jdk_was_removed_or_moved_is_sampled() {
    const COPY: &str =
        "tar -C \"$0\" -ch --exclude=jmods --exclude=src.zip --exclude='*.jsa' . | tar -C \"$1\" -x";
    for (jdk, is_moved) in some_jdks().into_iter().zip([false, true].into_iter().cycle()) {
        let place = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let copy = Jdk { home: place.path().join("jdk"), version: jdk.version };
        fs::create_dir(&copy.home).unwrap();
        stdout(Command::new("sh").args(["-c", COPY]).args([&jdk.home, &copy.home]));
        // A JDK from conda needs the libraries around its home.
        let target = Target::spawn(java(&copy, &[]).env("LD_LIBRARY_PATH", jdk.home.join(".."))).ready();
        if is_moved {
            fs::rename(&copy.home, place.path().join("old"))
        } else {
            fs::remove_dir_all(&copy.home)
        }
        .unwrap();
        assert_agent_records_alone(target, "JDK was removed or replaced");
    }
}
