//! What a command other than `java` needs, whose JVMs and users are not known beforehand. It takes Linux.
#![cfg_attr(not(target_os = "linux"), expect(unused))]

use std::fs::File;
use std::path::PathBuf;
use std::process::Child;
use std::time::Duration;

use anyhow::Result;
use jetlag_attach::launch::Launch;
use jetlag_attach::{Pid, Plan};
use tempfile::TempDir;

use crate::record::RecordArguments;
use crate::render;

/// The longest that `--duration` takes.
const WHOLE_RUN: Duration = Duration::from_secs(7 * 86_400);

#[cfg(target_os = "linux")]
pub struct Script<'a>(jetlag_attach::Family<'a>);

#[cfg(target_os = "linux")]
impl<'a> Script<'a> {
    /// Where its JVMs work, and the temporary folder that holds that.
    pub fn folder(private: TempDir, max_bytes: u64) -> Result<(TempDir, PathBuf)> {
        if !Launch::may_change_user() {
            let path = private.path().to_owned();
            return Ok((private, path));
        }
        let elsewhere = Launch::reachable_instead_of(private.path(), max_bytes);
        let parent =
            elsewhere.and_then(|place| TempDir::with_prefix_in("jetlag-", place).ok()).unwrap_or(private);
        Ok(Launch::shared_folder(parent.path()).map(|path| (parent, path))?)
    }

    pub fn follow(child: &Child, launch: &'a Launch, arguments: &RecordArguments) -> Self {
        let plan = Plan {
            settings: arguments.sampling.settings(),
            agent: arguments.sampling.agent(),
            duration: arguments.duration.unwrap_or(WHOLE_RUN),
            max_bytes: launch.max_bytes,
            force: arguments.force,
        };
        Self(jetlag_attach::Family::of(Pid(child.id()), launch, plan))
    }

    pub fn tick(&mut self) {
        self.0.follow();
    }

    /// Gives the chunks of its JVMs that were killed.
    pub fn finish(self) -> Vec<File> {
        let (remains, warnings) = self.0.finish();
        warnings.iter().for_each(|warning| render::complain("warning", warning));
        remains
    }
}

#[cfg(not(target_os = "linux"))]
pub struct Script;

#[cfg(not(target_os = "linux"))]
impl Script {
    pub fn folder(private: TempDir, _max_bytes: u64) -> Result<(TempDir, PathBuf)> {
        let path = private.path().to_owned();
        Ok((private, path))
    }

    pub fn follow(_child: &Child, _launch: &Launch, _arguments: &RecordArguments) -> Self {
        Self
    }

    pub fn tick(&mut self) {}

    pub fn finish(self) -> Vec<File> {
        Vec::new()
    }
}
