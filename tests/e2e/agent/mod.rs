//! The agent, in real JVMs.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod allocations;
mod collections;
mod control;
mod extremes;
mod fallback;
mod jdk_events;
mod locks;
mod neighbours;
mod samples;
mod stress;
mod virtual_threads;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use jetlag_agent_protocol::{LEASE_FILE, LIBRARY_FILE, Options, Status, status_file};
use tempfile::TempDir;

use crate::record::target::{Target, tests_folder, wait_until};
use crate::support::*;

static LIBRARY: LazyLock<String> =
    LazyLock::new(|| stdout(jetlag().args(["agent", env!("CARGO_TARGET_TMPDIR")])).trim_end().to_owned());

/// The agent's folder, with its lease.
struct Session {
    folder: TempDir,
    options: Options,
}

impl Session {
    fn new(interval: Duration) -> Self {
        let folder = tempfile::tempdir().unwrap();
        File::create(folder.path().join(LEASE_FILE)).unwrap();
        let defaults = Options::new(folder.path().to_str().unwrap().to_owned());
        Self { options: Options { interval, lease: Some(Duration::from_secs(3600)), ..defaults }, folder }
    }

    fn launch_option(&self) -> String {
        format!("-agentpath:{}={}", *LIBRARY, self.options)
    }

    /// What the agent answers.
    fn attach(&self, target: &Target, library: &str) -> i32 {
        let jvm = jetlag_attach::find(&target.pid.to_string()).unwrap();
        jvm.load_agent(library, &self.options.to_string()).unwrap()
    }

    fn ending(&self, target: &Target) -> Status {
        let path = self.folder.path().join(status_file(target.pid));
        let status = || Status::parse(&fs::read_to_string(&path).ok()?);
        wait_until("the agent has ended", || status().is_some_and(|status| status != Status::Running));
        status().unwrap()
    }

    fn stop(&self, target: &Target) {
        fs::remove_file(self.folder.path().join(LEASE_FILE)).unwrap();
        assert_eq!(self.ending(target), Status::Stopped);
    }

    fn chunks(&self) -> Vec<PathBuf> {
        let paths = fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension() == Some("jfr".as_ref())).collect()
    }
}

/// Records a program from its start, and gives its output.
fn record(workload: &Workload, flags: &str, java: &mut Command) -> String {
    let mut record = jetlag();
    record
        .current_dir(workload.path(""))
        .args(["record", "--engine", "agent", "-o"])
        .arg(workload.recording());
    stdout(record.args(flags.split(' ')).arg("--").arg(java.get_program()).args(java.get_args()))
}

/// Compiles a C file of `tests/workloads`, and gives the library.
fn native_library(jdk: &Jdk, workload: &Workload, name: &str) -> PathBuf {
    let (library, include) = (workload.path(&format!("lib{name}.so")), jdk.home.join("include"));
    let mut compiler = Command::new("cc");
    compiler
        .args(["-shared", "-fPIC"])
        .arg(tests_folder().join(format!("workloads/{name}.c")))
        .arg("-o")
        .arg(&library);
    stdout(compiler.arg("-I").arg(&include).arg("-I").arg(include.join("linux")));
    library
}

/// The options for a garbage collector, such as `G1`. None if this JDK lacks it.
fn collector_options(jdk: &Jdk, collector: &str) -> Option<[String; 2]> {
    let options = ["-XX:+UnlockExperimentalVMOptions".into(), format!("-XX:+Use{collector}GC")];
    jdk.tool("java").args(&options).arg("-version").output().unwrap().status.success().then_some(options)
}

/// Each JDK with each of its collectors. The short form gives each JDK one, and each another.
fn jdks_with_collectors(offset: usize) -> Vec<(&'static Jdk, [String; 2])> {
    const COLLECTORS: [&str; 6] = ["G1", "Z", "Parallel", "Shenandoah", "Serial", "ConcMarkSweep"];
    let of_jdk = |(index, jdk): (usize, &'static Jdk)| {
        let names = COLLECTORS.into_iter().cycle().skip(4 * index + offset).take(COLLECTORS.len());
        let options = names.filter_map(move |name| Some((jdk, collector_options(jdk, name)?)));
        options.take(if is_long_form() { usize::MAX } else { 1 })
    };
    jdks().enumerate().flat_map(of_jdk).collect()
}

fn assert_near(found: f64, truth: f64, tolerance: f64, what: &str) {
    assert!((found - truth).abs() <= tolerance * truth, "{what}: {found} of a true {truth}");
}

/// Each stack, from its root, with its weight.
fn stacks(flags: &str, recording: &Path) -> Vec<(String, f64)> {
    let lines = text(&format!("export --format collapsed {flags}"), recording);
    let stacks = lines.lines().filter_map(|line| line.rsplit_once(' '));
    stacks.map(|(stack, weight)| (stack.to_owned(), weight.parse().unwrap())).collect()
}

fn weight(stacks: &[(String, f64)], part: &str) -> f64 {
    stacks.iter().filter(|(stack, _)| stack.contains(part)).map(|(_, weight)| weight).sum()
}

fn copies_loaded(target: &Target) -> usize {
    let maps = fs::read_to_string(format!("/proc/{}/maps", target.pid)).unwrap();
    maps.lines().filter(|line| line.contains("/libjetlag-agent") && line.contains(" r-xp ")).count()
}
