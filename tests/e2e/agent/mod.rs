//! The agent, in real JVMs.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod control;
mod extremes;
mod fallback;
mod samples;
mod stress;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use jetlag_agent_protocol::{LEASE_FILE, LIBRARY_FILE, Options, Status, status_file};
use tempfile::TempDir;

use crate::record::target::{Target, wait_until};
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
    maps.lines().filter(|line| line.contains(LIBRARY_FILE) && line.contains(" r-xp ")).count()
}
