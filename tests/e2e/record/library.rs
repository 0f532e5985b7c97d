//! What the attach library offers beyond the commands.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::atomic::{AtomicBool, Ordering};

use jetlag_attach::{Ending, Plan, Session, Settings, ThreadDumps, find};

use super::target::*;
use crate::support::*;

#[test]
fn loading_an_agent_gives_its_return_code() {
    /// What the JDK's own agent answers for a jar that it cannot open.
    const BAD_JAR: i32 = 100;
    for jdk in jdks() {
        let target = Target::start(jdk, &[]);
        let jvm = find(&target.pid.to_string()).unwrap();
        let library = jvm.facts().library.replace("server/libjvm.so", "libinstrument.so");
        assert_eq!(jvm.load_agent(&library, "/missing.jar").unwrap(), BAD_JAR);
        assert!(jvm.load_agent("/missing.so", "").unwrap_err().to_string().contains("refused the agent"));
    }
}

#[test]
fn a_session_has_a_private_folder_ticks_and_can_leave_sampling_to_another() {
    let mut target = Target::start(newest_jdk(), &[]);
    let settings = Settings {
        sampler: None,
        may_take_signal: false,
        thread_dumps: ThreadDumps::Never,
        survivors: false,
        file: None,
    };
    let plan = Plan { settings, ..Plan::default() };
    let mut session = Session::start(find(&target.pid.to_string()).unwrap(), &plan).unwrap();

    let folder = target.path(session.folder().path());
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    let outside = target.folder.path().join("outside");
    fs::write(&outside, "not ours").unwrap();
    symlink(&outside, folder.join("absolute")).unwrap();
    symlink(format!("../..{}", outside.display()), folder.join("relative")).unwrap();
    stdout(std::process::Command::new("mkfifo").arg(folder.join("pipe")));
    for name in ["absolute", "relative", "pipe"] {
        assert!(session.folder().open(name).is_err() && session.folder().create(name).is_err(), "{name}");
    }

    let (stop, mut ticks) = (AtomicBool::new(false), 0);
    let ending = session.wait(&stop, |_| {
        target.tell("burn");
        ticks += 1;
        stop.store(ticks == 2, Ordering::Relaxed);
    });
    assert_eq!(ending, Ending::Interrupted);
    let mut file = session.finish().unwrap().remove(0);
    drop(session);
    assert!(!folder.exists() && outside.exists());
    std::io::copy(&mut file, &mut fs::File::create(target.recording()).unwrap()).unwrap();
    let events = &json("summary", target.recording())["events"];
    let unwanted = ["jdk.ExecutionSample", "jdk.CPUTimeSample", "jdk.ThreadDump"];
    assert!(
        unwanted.iter().all(|name| events[name].is_null()) && events["jdk.JVMInformation"] == 1,
        "{events}"
    );

    drop(Session::start(find(&target.pid.to_string()).unwrap(), &plan).unwrap());
    assert_eq!(target.recordings(), [""; 0]);
}
