//! Each fault, planted in a real JVM, ranks first with its method and line.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use rustix::fs::Access;
use rustix::process::Signal;
use serde_json::Value;

use super::{faults, of_the_jvm};
use crate::fleet::FleetServer;
use crate::record::target::{Recorder, Target, newest_jdk, signal};
use crate::support::*;

const ENGINES: [&str; 2] = ["agent", "jfr"];

fn source(program: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../tests/workloads/{program}.java"))
}

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("faults");
    fs::create_dir_all(&folder).unwrap();
    let mut javac = jdks().next().unwrap().tool("javac");
    stdout(javac.arg("-d").arg(&folder).args(["Faults", "WebService"].map(source)));
    folder
});

/// A program with a fault, and what it takes to show it.
#[derive(Clone, Copy)]
struct Plant<'a> {
    fault: &'a str,
    /// Its method in `Faults`, and in `WebService`, which only the long form runs.
    methods: [Option<&'a str>; 2],
    engines: &'a [&'a str],
    first_jdk: u32,
    last_jdk: u32,
    record_options: &'a [&'a str],
    java_options: &'a [&'a str],
    /// The share of a processor that its control group may use.
    cpu_limit: Option<f64>,
}

fn plant<'a>(fault: &'a str, in_faults: &'a str, in_web_service: Option<&'a str>) -> Plant<'a> {
    Plant {
        fault,
        methods: [Some(in_faults), in_web_service],
        engines: &ENGINES,
        first_jdk: 8,
        last_jdk: u32::MAX,
        record_options: &[],
        java_options: &[],
        cpu_limit: None,
    }
}

struct Run<'a> {
    program: &'a str,
    method: &'a str,
    jdk: &'a Jdk,
    engine: &'a str,
}

impl Plant<'_> {
    /// Gives the command that explains the program's own time. On a busy machine, the JVM's start would outweigh it.
    fn record(&self, run: &Run, recording: &Path) -> String {
        let has_group = self.cpu_limit.is_some() || ControlGroup::can_be_made();
        let group = has_group.then(|| ControlGroup::new(self.cpu_limit));
        let mut record = group.as_ref().map_or_else(jetlag, ControlGroup::jetlag);
        record.args(["record", "--engine", run.engine, "-o"]).arg(recording).args(self.record_options);
        record.arg("--").arg(run.jdk.home.join("bin/java")).arg("-Xmx256m").args(self.java_options);
        record.arg("-cp").arg(&*CLASSES).args([&format!("workloads.{}", run.program), self.fault]);
        record.arg(if is_long_form() || self.cpu_limit.is_some() { "5000" } else { "2000" });
        let output = stdout(record.args((self.fault == "pinned_virtual_threads").then_some("virtual")));
        let began = output.lines().find_map(|line| line.strip_prefix("began "));
        began.map_or("explain".to_owned(), |began| format!("explain --from {began}"))
    }

    /// The engines run side by side.
    fn each_recording(&self, check: impl Fn(&Run, &Path, &str) + Sync) {
        let mut chosen = Vec::from_iter(jdks_from(self.first_jdk).filter(|jdk| jdk.version <= self.last_jdk));
        assert!(!chosen.is_empty(), "this test needs a JDK from {} to {}", self.first_jdk, self.last_jdk);
        if !is_long_form() {
            chosen.drain(..chosen.len().saturating_sub(1));
        }
        let programs =
            ["Faults", "WebService"].into_iter().zip(self.methods).take(1 + usize::from(is_long_form()));
        for (program, method) in programs.filter_map(|(program, method)| Some((program, method?))) {
            for jdk in &chosen {
                let on = |engine: &str| {
                    let (run, folder) = (Run { program, method, jdk, engine }, tempfile::tempdir().unwrap());
                    let explain = self.record(&run, &folder.path().join("fault.jfr"));
                    check(&run, &folder.path().join("fault.jfr"), &explain);
                };
                std::thread::scope(|scope| {
                    self.engines.iter().for_each(|engine| drop(scope.spawn(|| on(engine))));
                });
            }
        }
    }

    fn ranks_first(&self) {
        self.each_recording(|run, recording, explain| {
            let view = json(explain, recording);
            let context = format!("{} on JDK {} with {}: {view:#}", run.program, run.jdk.version, run.engine);
            let first = match self.fault {
                "low_fidelity" => of_the_jvm(&view).next(),
                _ => faults(&view).first().copied(),
            };
            let first = first.unwrap_or_else(|| panic!("no finding in {context}"));
            assert_eq!(first["kind"], self.fault, "{context}");
            // Where the recorder has no evidence of the method, the finding must own up to its guess.
            if (first["trust"] != "low" && !first["method"].is_null())
                || run.jdk.version == newest_jdk().version
            {
                assert_eq!(first["method"], format!("workloads.{}{}", run.program, run.method), "{context}");
                let text = fs::read_to_string(source(run.program)).unwrap();
                let line = text.lines().nth(number(&first["line"]) as usize - 1).unwrap();
                assert!(
                    line.split("//").nth(1).is_some_and(|mark| mark.contains(self.fault)),
                    "{line} in {context}"
                );
            }
            if run.engine == self.engines[0] {
                assert_served_alike(recording, explain, &view);
            }
        });
    }
}

fn assert_served_alike(recording: &Path, explain: &str, local: &Value) {
    let server = FleetServer::start(&[]);
    server.upload(recording, "checkout");
    let served = server.json(explain, "checkout");
    let gist = |view: &Value| {
        let keys = ["kind", "method", "line", "trust", "caused_by"];
        Vec::from_iter(list(&view["findings"]).iter().map(|finding| keys.map(|key| finding[key].clone())))
    };
    assert_eq!(gist(&served), gist(local), "{served:#}\n{local:#}");
    assert!(list(&served["findings"]).iter().all(|finding| string(&finding["target"]).starts_with("shop/")));
}

/// One of the test's own, under version 1 of control groups.
struct ControlGroup(PathBuf);

impl ControlGroup {
    const ROOT: &str = "/sys/fs/cgroup/cpu";

    fn can_be_made() -> bool {
        rustix::fs::access(Path::new(Self::ROOT).join("cpu.shares"), Access::WRITE_OK).is_ok()
    }

    /// A fault has to get CPU time to happen, so the group has a share that other tests' threads cannot thin out.
    fn new(cpu_limit: Option<f64>) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("jetlag-test-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let folder = Path::new(Self::ROOT).join(name);
        fs::create_dir(&folder).unwrap();
        if let Some(processors) = cpu_limit {
            fs::write(folder.join("cpu.cfs_quota_us"), format!("{:.0}", processors * 100_000.0)).unwrap();
        }
        // Without a large share, a busy machine would keep it from reaching its limit.
        fs::write(folder.join("cpu.shares"), if cpu_limit.is_some() { "100000" } else { "2048" }).unwrap();
        Self(folder)
    }

    fn jetlag(&self) -> Command {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", r#"echo $$ >"$0/cgroup.procs" && exec "$@""#])
            .arg(&self.0)
            .arg(jetlag().get_program());
        shell
    }
}

impl Drop for ControlGroup {
    fn drop(&mut self) {
        _ = fs::remove_dir(&self.0);
    }
}

#[test]
fn a_healthy_idle_service_has_no_fault() {
    plant("healthy", "", Some("")).each_recording(|run, recording, explain| {
        let view = json(explain, recording);
        assert!(
            faults(&view).is_empty(),
            "{} on JDK {} with {}: {view:#}",
            run.program,
            run.jdk.version,
            run.engine
        );
        let unchecked = Vec::from_iter(list(&view["unchecked"]).iter().map(|each| string(&each["kind"])));
        let may_lack = ["cpu_throttling", "heap_growth", "repeated_calls"];
        assert!(unchecked.iter().all(|kind| may_lack.contains(kind)), "{view:#}");
    });
}

#[test]
fn cpu_hotspot() {
    plant("cpu_hotspot", ".checksum", Some(".matchCode")).ranks_first();
}

#[test]
fn lock_contention() {
    plant("lock_contention", ".book", Some(".reserve")).ranks_first();
}

#[test]
fn io_wait() {
    plant("io_wait", ".fetchPrice", Some(".quote")).ranks_first();
}

#[test]
fn the_agent_tells_a_client_from_a_server_whatever_their_ports() {
    let java_options = &["-DswapsPorts=true"];
    Plant { java_options, engines: &["agent"], ..plant("io_wait", "", None) }.each_recording(
        |_, recording, explain| {
            let view = json(explain, recording);
            let waits = faults(&view).into_iter().filter(|finding| finding["kind"] == "io_wait");
            let methods = Vec::from_iter(waits.map(|finding| string(&finding["method"])));
            assert_eq!(methods, ["workloads.Faults.fetchPrice"], "{view:#}");
        },
    );
}

fn with_a_hotspot() -> Target {
    let mut java = newest_jdk().tool("java");
    java.args(["-Xmx64m", "-cp"]).arg(&*CLASSES).args(["workloads.Faults", "cpu_hotspot", "600000"]);
    Target::spawn(&mut java).ready()
}

#[test]
#[ignore = "needs the machine to itself"]
fn cpu_starvation() {
    let target = with_a_hotspot();
    let is_done = AtomicBool::new(false);
    let output = std::thread::scope(|scope| {
        for _ in 0..4 * std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let output = target.record("3s").args(["--engine", "agent"]).output();
        is_done.store(true, Ordering::Relaxed);
        output.unwrap()
    });
    assert!(output.status.success(), "{output:?}");
    let view = json("explain", target.recording());
    assert_eq!(view["findings"][0]["kind"], "cpu_starvation", "{view:#}");
    let report = text("fidelity", target.recording());
    assert!(report.contains("Warning: Starved of CPU"), "{report}");
}

#[test]
#[ignore = "needs --full"]
fn a_recorder_that_is_suspended_until_its_lease_lapses_leaves_a_gap() {
    let target = with_a_hotspot();
    let recorder = Recorder::start(target.record("60s").args(["--engine", "agent"]));
    signal(recorder.process.0.id(), Signal::STOP);
    std::thread::sleep(Duration::from_secs(25));
    signal(recorder.process.0.id(), Signal::CONT);
    recorder.stop();
    let report = json("fidelity", target.recording());
    assert_eq!([&report["checks"][0]["topic"], &report["checks"][0]["grade"]], ["gaps", "poor"], "{report}");
    assert!(text("top", target.recording()).contains("Warning: Nothing was sampled for"));
}

#[test]
fn off_cpu_wait() {
    plant("off_cpu_wait", ".retryLater", Some(".borrow")).ranks_first();
}

#[test]
fn allocation_pressure() {
    // On a busy machine, G1's workers wait for each other for longer than the garbage takes.
    let java_options = &["-XX:+UseSerialGC"];
    Plant { java_options, ..plant("allocation_pressure", ".render", Some(".export")) }.ranks_first();
}

#[test]
fn gc_pauses() {
    let java_options = &["-Xmx160m", "-XX:+UseSerialGC"];
    Plant { java_options, ..plant("gc_pauses", ".refill", Some(".tidy")) }.ranks_first();
}

#[test]
fn heap_growth() {
    let java_options = &["-Xmx512m", "-Xmn8m"];
    Plant { java_options, ..plant("heap_growth", ".remember", Some(".track")) }.ranks_first();
}

#[test]
fn deadlock() {
    plant("deadlock", ".transfer", None).ranks_first();
}

/// Only the agent traces.
#[test]
fn repeated_calls() {
    let record_options = &["--trace", "workloads.Faults$Orders"];
    Plant { record_options, engines: &["agent"], ..plant("repeated_calls", "$Orders.list", None) }
        .ranks_first();
}

#[test]
#[ignore = "needs cgroup v1"]
fn cpu_throttling() {
    Plant { cpu_limit: Some(0.5), first_jdk: 17, ..plant("cpu_throttling", ".checksum", None) }.ranks_first();
}

#[test]
fn exception_storm() {
    plant("exception_storm", ".parse", Some(".check")).ranks_first();
}

#[test]
#[ignore = "needs JDK 21"]
fn pinned_virtual_threads() {
    let pinned = Plant { first_jdk: 21, ..plant("pinned_virtual_threads", "$Settings.load", None) };
    pinned.ranks_first();
    // From JDK 24, a monitor pins no more.
    Plant { methods: [None, Some(".refresh")], last_jdk: 23, ..pinned }.ranks_first();
}

/// The agent misses too little, as does the CPU-time sampler of JDK 25.
#[test]
fn low_fidelity() {
    Plant { engines: &["jfr"], last_jdk: 24, ..plant("low_fidelity", ".copy", None) }.ranks_first();
}
