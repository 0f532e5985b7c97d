//! What a command other than `java` needs, whose JVMs and users are not known beforehand. Only Linux has it.
#![cfg_attr(not(target_os = "linux"), expect(unused))]

use std::fs::File;
use std::path::PathBuf;
use std::process::Child;

use anyhow::Result;
use jetlag_attach::Pid;
use jetlag_attach::launch::Launch;
use tempfile::TempDir;

use crate::render;

#[cfg(target_os = "linux")]
pub struct Script<'a>(jetlag_attach::Descendants<'a>);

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
            elsewhere.and_then(|tmp| TempDir::with_prefix_in("jetlag-", tmp).ok()).unwrap_or(private);
        Ok(Launch::shared_folder(parent.path()).map(|path| (parent, path))?)
    }

    pub fn follow(child: &Child, launch: &'a Launch) -> Self {
        Self(jetlag_attach::Descendants::of(Pid(child.id()), launch))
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

    pub fn follow(_child: &Child, _launch: &Launch) -> Self {
        Self
    }

    pub fn tick(&mut self) {}

    pub fn finish(self) -> Vec<File> {
        Vec::new()
    }
}
