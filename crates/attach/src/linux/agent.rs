//! Loading and stopping the agent in a running JVM.

use std::io::{self, Read, Write};
use std::time::Duration;

use jetlag_agent_protocol::{LEASE_FILE, LIBRARY_FILE, Options, Refusal, Status, status_file};

use super::folder::Folder;
use super::jvm::Jvm;
use super::wire::Deadline;
use crate::error::Doing;
use crate::memory::Memory;
use crate::{Agent, Error, Obstacle, Result};

/// The agent looks at its lease many times a second, unless the JVM is frozen.
const STOP_PATIENCE: Duration = Duration::from_secs(5);
const MOST_STATUS_BYTES: u64 = 4096;

pub(super) fn check(agent: &Agent, jvm: &Jvm, memory: Option<Memory>) -> std::result::Result<(), Obstacle> {
    agent.check(jvm.facts(), memory)?;
    let can_load = jvm.facts().has_agent || jvm.tmp().is_ok_and(|tmp| tmp.allows_execution());
    can_load.then_some(()).ok_or(Obstacle::NoExecution("the JVM's /tmp".into()))
}

/// `folder` is the one that the options name.
pub(super) fn load(jvm: &Jvm, agent: &Agent, folder: &Folder, options: &Options) -> Result<()> {
    let library = if jvm.current_facts()?.has_agent {
        // The loader knows a library that it holds by this name, though its file is long gone.
        LIBRARY_FILE.to_owned()
    } else {
        let written = folder.create(LIBRARY_FILE).and_then(|mut file| file.write_all(agent.library));
        written.doing("write in the JVM's /tmp")?;
        folder.path_of(LIBRARY_FILE)
    };
    Err(Error::NoAgent(match jvm.load_agent(&library, &options.to_string()) {
        Ok(0) => return Ok(()),
        Ok(code) => Refusal::from_code(code)
            .map_or_else(|| Obstacle::NotLoaded(format!("code {code}")), Obstacle::Refused),
        Err(Error::Refused { reply, .. }) if reply.contains("EnableDynamicAgentLoading") => {
            Obstacle::Forbidden
        }
        Err(Error::Refused { reply, .. }) => Obstacle::NotLoaded(reply.replace('\n', " ")),
        Err(error) => return Err(error),
    }))
}

/// Waits a while for the last samples.
pub(super) fn stop(jvm: &Jvm, folder: &Folder) {
    _ = folder.remove(LEASE_FILE);
    let has_ended = || (status(jvm, folder) != Some(Status::Running) || !jvm.is_alive()).then_some(());
    Deadline::after(STOP_PATIENCE).poll(has_ended);
}

/// A file that is being rewritten belongs to an agent that still runs.
pub(super) fn status(jvm: &Jvm, folder: &Folder) -> Option<Status> {
    let file = folder.open(&status_file(jvm.facts().inner_pid.0)).ok()?;
    let text = io::read_to_string(file.take(MOST_STATUS_BYTES)).ok()?;
    Status::parse(&text).or(Some(Status::Running))
}
