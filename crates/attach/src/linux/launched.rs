//! What only Linux can do for a launched command.

use std::fs::File;
use std::time::Duration;

use jetlag_agent_protocol::RECORDING_NAME;

use super::discovery::list;
use super::folder::free_bytes;
use super::wire::Deadline;
use crate::error::Doing;
use crate::jfr::read_stop_reply;
use crate::launch::Launch;
use crate::{Flavor, Result};

const EXIT_PATIENCE: Duration = Duration::from_secs(10);

impl Launch {
    pub(crate) fn free_bytes(&self) -> Result<u64> {
        File::open(&self.folder).and_then(free_bytes).doing("measure the temporary folder's disk")
    }

    /// Ends the recordings of the command's JVMs that still run, such as a build tool's daemon.
    pub fn stop_recordings(&self) {
        let folder = self.folder.to_string_lossy();
        let jvms = list().into_iter().flat_map(|listed| listed.jvm);
        for jvm in jvms.filter(|jvm| jvm.facts().has_option_with(&folder)) {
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
}
