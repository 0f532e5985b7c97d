//! What only Linux can do for a launched command.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jetlag_agent_protocol::RECORDING_NAME;

use super::discovery::list;
use super::folder::free_bytes;
use super::jvm::Jvm;
use super::wire::Deadline;
use crate::error::Doing;
use crate::jfr::read_stop_reply;
use crate::launch::{Launch, entries};
use crate::{Flavor, Result};

const EXIT_PATIENCE: Duration = Duration::from_secs(10);

impl Launch {
    pub(crate) fn free_bytes(&self) -> Result<u64> {
        File::open(&self.folder).and_then(free_bytes).doing("measure the temporary folder's disk")
    }

    /// Ends the recordings of the command's JVMs that still run, such as a build tool's daemon.
    pub fn stop_recordings(&self) {
        // A JVM that we started ourselves stops in time, and cannot outlive the command.
        if self.java.is_some() || !self.engines.has_recorder() {
            return;
        }
        for jvm in self.living_jvms() {
            let file = self.finished().join(format!("stopped-{}.jfr", jvm.facts().pid));
            let command = format!("JFR.stop name={RECORDING_NAME} filename=\"{}\"", file.display());
            let stop = || jvm.command(std::slice::from_ref(&command));
            // One that takes no command is still starting, or is exiting and writes its recording as it goes.
            Deadline::after(EXIT_PATIENCE).poll(|| {
                let is_stopped = || stop().and_then(|reply| read_stop_reply(Flavor::HotSpot, &reply)).is_ok();
                (!jvm.is_alive() || is_stopped()).then_some(())
            });
        }
    }

    /// True if a daemon's own recording still needs the recorder's folder. All else is then removed.
    pub fn leave_to_daemons(&self) -> bool {
        let (repository, remains) = (self.repository(), self.remains());
        let in_use = self.living_jvms().filter_map(|jvm| Some(PathBuf::from(jvm.repository()?.path())));
        let in_use = Vec::from_iter(in_use.filter(|folder| {
            remains.iter().any(|chunk| chunk.parent().and_then(Path::file_name) == folder.file_name())
        }));
        if in_use.is_empty() {
            return false;
        }
        let is_needed = |path: &PathBuf| {
            *path == repository || in_use.iter().any(|folder| folder.file_name() == path.file_name())
        };
        for path in
            [entries(&self.folder), entries(&repository)].concat().iter().filter(|path| !is_needed(path))
        {
            _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
        }
        true
    }

    fn living_jvms(&self) -> impl Iterator<Item = Jvm> {
        let jvms = list().into_iter().flat_map(|listed| listed.jvm);
        jvms.filter(|jvm| jvm.facts().has_option_with(&self.folder.to_string_lossy()))
    }
}
