//! Starting, stopping and bounding the agent.

use jetlag_agent_protocol::Refusal;

use super::*;
use crate::record::target::{Recorder, newest_jdk, some_jdks};

const INTERVAL: Duration = Duration::from_millis(10);

fn own_resources(target: &Target) -> usize {
    let read = |path: PathBuf| fs::read_to_string(path).unwrap_or_default();
    let entries = |folder: &str| fs::read_dir(format!("/proc/{}/{folder}", target.pid)).unwrap().flatten();
    let threads = entries("task").filter(|task| read(task.path().join("comm")).starts_with("jetlag"));
    let is_event = |file: &fs::DirEntry| {
        fs::read_link(file.path()).is_ok_and(|to| to.ends_with("anon_inode:[perf_event]"))
    };
    threads.count()
        + entries("fd").filter(is_event).count()
        + read(format!("/proc/{}/timers", target.pid).into()).len()
}

#[test]
fn it_is_loaded_once_and_leaves_no_thread_timer_or_descriptor() {
    for jdk in some_jdks() {
        let mut target = Target::start(jdk, &[]);
        for _ in 0..2 {
            let recorder = Recorder::start(target.record("1h").args(["--engine", "agent"]));
            target.tell("burn");
            assert!(own_resources(&target) > 0);
            assert!(recorder.stop().contains("workloads.Spin.burn"));
            wait_until("the agent has let go", || own_resources(&target) == 0);
        }
        assert_eq!(copies_loaded(&target), 1);
        target.tell("unharmed");
    }
}

#[test]
fn a_second_copy_hands_over_to_the_first_and_another_protocol_is_refused() {
    let mut target = Target::start(newest_jdk(), &[]);
    let (first, second) = (Session::new(INTERVAL), Session::new(INTERVAL));
    let copy = second.folder.path().join("renamed.so");
    fs::copy(&*LIBRARY, &copy).unwrap();
    assert_eq!(first.attach(&target, &LIBRARY), 0);
    assert_eq!(second.attach(&target, copy.to_str().unwrap()), Refusal::Busy as i32);
    first.stop(&target);
    let jvm = jetlag_attach::find(&target.pid.to_string()).unwrap();
    assert_eq!(jvm.load_agent(&LIBRARY, "protocol=999,folder=x").unwrap(), Refusal::Protocol as i32);
    target.tell("unharmed");
}

/// Only code that is compiled after the agent has come knows its methods between safepoints.
#[test]
fn it_has_the_jvm_compile_its_code_again_once() {
    let jdk = jdks().next().unwrap();
    let mut target =
        Target::start(jdk, &["-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=jit.xml"]);
    for _ in 0..3 {
        target.tell("burn");
        let mut session = Session::new(INTERVAL);
        session.options.recompiles = true;
        assert_eq!(session.attach(&target, &LIBRARY), 0);
        session.stop(&target);
    }
    target.send("exit 0");
    assert!(target.process.0.wait().unwrap().success());
    let log = fs::read_to_string(target.folder.path().join("jit.xml")).unwrap();
    let is_of_the_loop =
        |line: &&str| line.starts_with("<nmethod") && line.contains("'osr'") && line.contains("Spin burn");
    assert_eq!(log.lines().filter(is_of_the_loop).count(), if jdk.version <= 21 { 2 } else { 1 });
}

#[test]
fn it_stops_by_itself_when_its_lease_is_not_renewed() {
    let mut target = Target::start(newest_jdk(), &[]);
    let mut session = Session::new(INTERVAL);
    session.options.lease = Some(Duration::from_millis(500));
    assert_eq!(session.attach(&target, &LIBRARY), 0);
    assert_eq!(session.ending(&target), Status::Failed("the agent's lease was not renewed".into()));
    wait_until("the agent has let go", || own_resources(&target) == 0);
    assert!(number(&json("top --kind wall --idle", session.folder.path())["total"]) > 0.0);
    target.tell("unharmed");
}

#[test]
fn rotation_leaves_no_gap_and_a_full_budget_drops_the_oldest_chunks() {
    let mut target = Target::start(newest_jdk(), &[]);
    target.tell("deadlock");
    let mut session = Session::new(INTERVAL);
    session.options.rotate = Duration::from_millis(500);
    assert_eq!(session.attach(&target, &LIBRARY), 0);
    wait_until("there are four chunks", || session.chunks().len() >= 4);
    session.stop(&target);
    let summary = json("summary", session.folder.path());
    let instant =
        |key: &str| string(&summary[key]).parse::<jiff::Timestamp>().unwrap().as_nanosecond() as f64;
    let covered = number(&json("top --kind wall --thread ^left$", session.folder.path())["total"]);
    assert!((0.9..1.01).contains(&(covered / (instant("end") - instant("start")))), "{covered} of {summary}");

    let mut bounded = Session::new(Duration::from_micros(200));
    bounded.options.max_bytes = 64 << 10;
    assert_eq!(bounded.attach(&target, &LIBRARY), 0);
    target.tell("work");
    let first = bounded.folder.path().join(jetlag_agent_protocol::chunk_file(target.pid, 1));
    wait_until("the first chunk is dropped", || !bounded.chunks().is_empty() && !first.exists());
    bounded.stop(&target);
    assert!(text("fidelity", bounded.folder.path()).contains("chunk"));
}
