//! The agent's work in a running JVM.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::time::Duration;

use jetlag_agent_protocol::{CHUNK_SUFFIX, LEASE_FILE, LIBRARY_FILE, Options, Refusal, Status, status_file};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::chunks::size;
use super::folder::Folder;
use super::jvm::Jvm;
use super::wire::Deadline;
use crate::error::Doing;
use crate::jfr::Recording;
use crate::lease::Lease;
use crate::{Agent, Error, Obstacle, Result};

/// The agent looks at its lease many times a second, unless the JVM is frozen.
const STOP_PATIENCE: Duration = Duration::from_secs(5);
const MOST_STATUS_BYTES: u64 = 4096;

#[derive(Debug)]
pub(super) struct Sampling {
    folder: Folder,
    /// By name. They are held open, to outlive a container.
    chunks: BTreeMap<String, File>,
    _lease: Lease,
}

impl Sampling {
    /// `folder` is new, and the agent's alone.
    pub fn start(jvm: &Jvm, agent: &Agent, folder: Folder, limits: &Recording) -> Result<Self> {
        let lease = folder.create(LEASE_FILE).and_then(Lease::hold).doing("write in the JVM's /tmp")?;
        let options = agent.options(folder.path().to_owned(), Some(limits.duration), limits.max_bytes);
        load(jvm, agent, &folder, &options)?;
        allow_many_open_files();
        Ok(Self { folder, chunks: BTreeMap::new(), _lease: lease })
    }

    pub fn path(&self) -> &str {
        self.folder.path()
    }

    /// Opens the chunks that are new.
    pub fn follow(&mut self) {
        for name in self.folder.names().unwrap_or_default() {
            if name.ends_with(CHUNK_SUFFIX)
                && !self.chunks.contains_key(&name)
                && let Ok(file) = self.folder.open(&name)
            {
                self.chunks.insert(name, file);
            }
        }
    }

    pub fn bytes(&self) -> u64 {
        self.chunks.values().map(size).sum()
    }

    /// Gives the chunks, and a warning if the agent had stopped by itself.
    pub fn finish(mut self, jvm: &Jvm) -> (Vec<File>, Option<String>) {
        stop(jvm, &self.folder);
        self.follow();
        let warning = status(jvm, &self.folder).and_then(|status| status.warning());
        (self.chunks.into_values().filter(|chunk| size(chunk) > 0).collect(), warning)
    }
}

/// A long recording has more chunks than the usual soft limit allows.
pub(super) fn allow_many_open_files() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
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
