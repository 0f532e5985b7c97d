//! The agent's work in the JVMs of a launched command.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use jetlag_agent_protocol::{CHUNK_SUFFIX, LEASE_FILE, LIBRARY_FILE, STATUS_SUFFIX, Status};

use crate::error::Doing;
use crate::launch::{Launch, Trial, entries, open_written, write_readable};
use crate::lease::Lease;
use crate::{Agent, Error, Obstacle, Result};

/// An agent looks at its lease many times a second. One whose JVM was killed never answers.
const STOP_PATIENCE: Duration = Duration::from_millis(500);

/// The agent samples while this lives.
#[derive(Debug)]
pub(crate) struct LaunchedAgent {
    folder: PathBuf,
    /// The JVM's option that loads and starts it.
    pub option: String,
    _lease: Lease,
}

impl LaunchedAgent {
    /// Fails with [`Error::NoAgent`] where no JVM could load it.
    pub fn prepare(agent: &Agent, launch: &Launch) -> Result<Self> {
        if agent.library.is_empty() {
            return Err(Error::NoAgent(Obstacle::Platform));
        }
        #[cfg(target_os = "linux")]
        if !File::open(&launch.folder).is_ok_and(crate::linux::allows_execution) {
            return Err(Error::NoAgent(Obstacle::NoExecution("the temporary folder (TMPDIR)".into())));
        }
        let folder = launch.folder.clone();
        let unpack = || -> io::Result<Lease> {
            write_readable(&folder.join(LIBRARY_FILE), agent.library)?;
            Lease::hold(File::create(folder.join(LEASE_FILE))?)
        };
        let lease = unpack().doing("write in the temporary folder")?;
        let options = agent.options(folder.display().to_string(), &launch.plan);
        let option = format!("-agentpath:{}={options}", folder.join(LIBRARY_FILE).display());
        Ok(Self { folder, option, _lease: lease })
    }

    /// Fails unless a trial run with [`Self::option`] has sampled, and clears away what that wrote.
    pub fn try_out(&self, trial: Trial) -> Result<()> {
        let output = trial(&self.option).doing("run java")?;
        let status = self.statuses().next();
        let mut written = self.files(CHUNK_SUFFIX).chain(self.files(STATUS_SUFFIX));
        written.try_for_each(fs::remove_file).doing("clean the temporary folder")?;
        let reason = match status {
            Some(Status::Running | Status::Stopped) => return Ok(()),
            Some(Status::Failed(reason)) => reason,
            None => output.split_whitespace().take(60).collect::<Vec<&str>>().join(" "),
        };
        Err(Error::NoAgent(Obstacle::NotLoaded(reason)))
    }

    /// Waits for the last samples of the JVMs that still run.
    pub fn stop(&self) {
        let began = Instant::now();
        if fs::remove_file(self.folder.join(LEASE_FILE)).is_ok() {
            while self.statuses().any(|status| status == Status::Running) && began.elapsed() < STOP_PATIENCE {
                thread::sleep(Duration::from_millis(10));
            }
        }
    }

    /// In all JVMs that have started so far.
    pub fn has_stopped(&self) -> bool {
        self.statuses().all(|status| status != Status::Running)
    }

    pub fn chunks(&self) -> Vec<PathBuf> {
        self.files(CHUNK_SUFFIX).filter(|path| path.metadata().is_ok_and(|file| file.len() > 0)).collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<String> = self.statuses().filter_map(|status| status.warning()).collect();
        warnings.sort();
        warnings.dedup();
        warnings
    }

    fn statuses(&self) -> impl Iterator<Item = Status> {
        let read = |path: PathBuf| Status::parse(&io::read_to_string(open_written(&path).ok()?).ok()?);
        self.files(STATUS_SUFFIX).map(move |path| read(path).unwrap_or(Status::Running))
    }

    fn files(&self, suffix: &'static str) -> impl Iterator<Item = PathBuf> {
        let has_suffix = move |path: &Path| path.to_string_lossy().ends_with(suffix);
        entries(&self.folder).into_iter().filter(move |path| has_suffix(path))
    }
}
