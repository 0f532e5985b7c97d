//! One recording of a running JVM, from the checks before it to the files after it.

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::chunks::{Chunks, size};
use super::folder::{Folder, free_bytes};
use super::jvm::{Jvm, PATIENCE};
use super::recorder::{self, Running, SETTINGS_FILE};
use super::room::Room;
use super::sampling::Sampling;
use super::wire::Deadline;
use super::workspace::Workspace;
use crate::error::Doing;
use crate::memory::Memory;
use crate::{Agent, Ending, Error, Flavor, MIB, Obstacle, Plan, Result, Settings, disk, jfr};

pub(super) const AGENT_FOLDER: &str = "agent";
pub(super) const RECORDING_FILE: &str = "recording.jfr";
const TICK: Duration = Duration::from_secs(1);
const SLOWEST_BYTES_A_SECOND: u64 = 5 * MIB;

/// Dropping it stops the recording, and removes its files.
#[derive(Debug)]
pub struct Session {
    running: Running,
    sampling: Option<Sampling>,
    workspace: Workspace,
    /// Held open, to outlive a container.
    file: File,
    chunks: Chunks,
    began: Instant,
    duration: Duration,
    budget: u64,
    warnings: Vec<String>,
}

/// Dropping it removes the recording from the JVM's disk. Its open files stay readable.
#[derive(Debug)]
pub struct Recorded {
    /// One after another, they make the recording.
    pub files: Vec<File>,
    pub warnings: Vec<String>,
    is_whole: bool,
    workspace: Workspace,
}

impl Session {
    pub fn start(mut jvm: Jvm, plan: &Plan) -> Result<Self> {
        jvm.check_attach()?;
        jvm.facts().check_recorder()?;
        let room = Room::of(&jvm, plan.max_bytes)?;
        if !plan.force {
            room.check_memory(&jvm)?;
        }
        jvm.complete_facts()?;
        let memory = room.memory.filter(|_| !plan.force);
        let obstacle = plan.agent.and_then(|agent| check_agent(&agent, &jvm, memory).err());
        let agent = plan.agent.filter(|_| obstacle.is_none());
        let given_up = plan.agent.zip(obstacle.clone()).map(|(wanted, obstacle)| wanted.give_up(obstacle));
        let mut warnings = Vec::from_iter(given_up.transpose()?);
        let hindrance = recorder::hindrance(&jvm)?;
        hindrance.map_or(Ok(()), |hindrance| hindrance.check_agent_alone(agent, obstacle))?;
        let duration = plan.duration + jfr::GRACE;
        let workspace = Workspace::create(jvm.tmp()?, duration).doing("make a folder in the JVM's /tmp")?;
        let folder = &workspace.folder;
        let file = folder.create(RECORDING_FILE).doing("write in the JVM's /tmp")?;
        let (settings_path, path) = (folder.path_of(SETTINGS_FILE), folder.path_of(RECORDING_FILE));
        let recording = plan.recording(workspace.name.clone(), settings_path, path, room.budget);

        let mut running = Running::new(jvm, recording);
        if let Some(hindrance) = hindrance {
            warnings.push(hindrance.warning());
        } else {
            let other_recording = recorder::prepare(&running.jvm)?;
            let sampler = plan.settings.sampler.filter(|_| agent.is_none());
            running.start(folder, Settings { sampler, ..plan.settings })?;
            match other_recording {
                Some(warning) => warnings.push(warning),
                None => running.jvm.hide_repository(),
            }
        }
        // The agent comes second, or a short recording would be mostly of the recorder's start.
        let mut sampling = None;
        if let Some(agent) = agent {
            let own_folder = folder.create_folder(AGENT_FOLDER).doing("write in the JVM's /tmp")?;
            match Sampling::start(&running.jvm, &agent, own_folder, &running.recording) {
                Ok(started) => sampling = Some(started),
                Err(Error::NoAgent(obstacle)) => {
                    if let Some(hindrance) = hindrance {
                        return Err(Error::Hindered { hindrance, obstacle: Some(obstacle) });
                    }
                    warnings.push(agent.give_up(obstacle)?);
                    running.stop(PATIENCE)?;
                    file.set_len(0).doing("write in the JVM's /tmp")?;
                    running.start(folder, plan.settings)?;
                }
                Err(error) => return Err(error),
            }
        }
        let (chunks, began, duration, budget) =
            (Chunks::default(), Instant::now(), plan.duration, room.budget);
        let mut session =
            Self { running, sampling, workspace, file, chunks, began, duration, budget, warnings };
        session.follow();
        Ok(session)
    }

    fn follow(&mut self) {
        if self.running.is_started() && self.jvm().facts().flavor == Flavor::HotSpot {
            self.chunks.follow_jvm(&self.running.jvm);
        }
        self.sampling.iter_mut().for_each(Sampling::follow);
    }

    /// The warnings so far, which [`Recorded`] then lacks.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// Where the agent writes its chunks, as the JVM sees it. None when the JDK samples.
    pub fn agent_folder(&self) -> Option<&str> {
        self.sampling.as_ref().map(Sampling::path)
    }

    pub fn jvm(&self) -> &Jvm {
        &self.running.jvm
    }

    /// Private to this session and the JVM's user, and removed with all that is in it.
    pub fn folder(&self) -> &Folder {
        &self.workspace.folder
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// What the JDK's recorder has written so far, oldest first. The last file is still being written.
    pub fn live_chunks(&self) -> &[File] {
        match self.jvm().facts().flavor {
            Flavor::HotSpot => &self.chunks.files,
            Flavor::OpenJ9 => std::slice::from_ref(&self.file),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.live_chunks().iter().map(size).sum::<u64>() + self.sampling.as_ref().map_or(0, Sampling::bytes)
    }

    /// Calls `tick` at once, and then about once a second.
    pub fn wait(&mut self, stop: &AtomicBool, mut tick: impl FnMut(&Self)) -> Ending {
        loop {
            tick(self);
            if let Some(ending) = Deadline::after(TICK).poll(|| self.ending(stop)) {
                self.warnings.extend(ending.warning(self.budget));
                return ending;
            }
        }
    }

    fn ending(&mut self, stop: &AtomicBool) -> Option<Ending> {
        if !self.jvm().is_alive() {
            return Some(Ending::JvmEnded);
        }
        self.follow();
        let bytes = self.bytes();
        let is_low = |file: &File| free_bytes(file).is_ok_and(|free| disk::is_low(free, bytes));
        let endings = [
            (stop.load(Ordering::Relaxed), Ending::Interrupted),
            (self.elapsed() >= self.duration, Ending::Elapsed),
            (bytes >= self.budget, Ending::SizeLimit),
            (is_low(&self.file) || self.live_chunks().last().is_some_and(is_low), Ending::DiskLow),
        ];
        endings.into_iter().find_map(|(applies, ending)| applies.then_some(ending))
    }

    /// Stops the recording. From a JVM that was killed or that hangs, it saves what had reached the disk.
    pub fn finish(self) -> Result<Recorded> {
        let patience = PATIENCE + Duration::from_secs(self.bytes() / SLOWEST_BYTES_A_SECOND);
        let Self { mut running, sampling, mut workspace, file, chunks, mut warnings, .. } = self;
        let (samples, warning) = sampling.map(|sampling| sampling.finish(&running.jvm)).unwrap_or_default();
        warnings.extend(warning);
        if !running.is_started() {
            if samples.is_empty() {
                return Err(if running.jvm.is_alive() {
                    Error::NoAnswer(patience)
                } else {
                    Error::NothingRecorded
                });
            }
            _ = workspace.folder.remove(RECORDING_FILE);
            return Ok(Recorded { files: samples, warnings, is_whole: true, workspace });
        }
        let stopped = running.stop(patience);
        // A recorder may put a new file in the place of the one that it was given.
        let file = workspace.folder.open(RECORDING_FILE).unwrap_or(file);
        let is_whole = size(&file) > 0 && (stopped.is_ok() || size(&file) >= chunks.bytes());
        if is_whole {
            let files = [file].into_iter().chain(samples).collect();
            return Ok(Recorded { files, warnings, is_whole, workspace });
        }
        let cause = match stopped {
            Ok(()) => Error::refused("JFR.stop", "It wrote no file. Its log may say why"),
            Err(Error::Ended) => Error::NothingRecorded,
            Err(error) => {
                // The JVM will write here when the recording's time is up.
                workspace.is_kept = true;
                warnings.push(format!(
                    "if the JVM recovers, it leaves the whole recording in its {}",
                    running.recording.path
                ));
                error
            }
        };
        if chunks.bytes() == 0 && samples.is_empty() {
            return Err(cause);
        }
        let reason = if running.jvm.is_alive() { cause.cause() } else { "the JVM was killed".into() };
        warnings.push(format!("{reason}, so this is only what its recorder had written by then"));
        // The agent's go first, since the recorder's last chunk may be cut off.
        Ok(Recorded {
            files: samples.into_iter().chain(chunks.files).collect(),
            warnings,
            is_whole,
            workspace,
        })
    }
}

impl Recorded {
    /// Leaves the recording on the JVM's disk, and gives its file or folder there. Its folder is then the caller's to
    /// remove. None if there are only chunks saved from a JVM that did not finish it.
    pub fn keep(&mut self) -> Option<String> {
        self.workspace.is_kept |= self.is_whole;
        let folder = &self.workspace.folder;
        let is_one_file = self.files.len() == 1 && folder.open(RECORDING_FILE).is_ok();
        let path = if is_one_file { folder.path_of(RECORDING_FILE) } else { folder.path().to_owned() };
        self.is_whole.then_some(path)
    }
}

pub(super) fn check_agent(
    agent: &Agent,
    jvm: &Jvm,
    memory: Option<Memory>,
) -> std::result::Result<(), Obstacle> {
    agent.check(jvm.facts(), memory)?;
    let can_load = jvm.facts().has_agent || jvm.tmp().is_ok_and(|tmp| tmp.allows_execution());
    can_load.then_some(()).ok_or(Obstacle::NoExecution("the JVM's /tmp".into()))
}
