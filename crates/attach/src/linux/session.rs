//! One recording of a running JVM, from the checks before it to the files after it.

use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::chunks::{Chunks, size};
use super::folder::{Folder, free_bytes};
use super::hotspot::LISTENER_PATIENCE;
use super::jvm::{Jvm, PATIENCE};
use super::room::Room;
use super::wire::Deadline;
use super::workspace::Workspace;
use crate::error::Doing;
use crate::jfr::{self, Recording, Stopped};
use crate::{Ending, Error, Flavor, MIB, Plan, Result, disk};

const SETTINGS_FILE: &str = "jetlag.jfc";
const RECORDING_FILE: &str = "recording.jfr";
const TICK: Duration = Duration::from_secs(1);
/// A JVM that hangs up on us may be running its shutdown hooks, one of which writes the recording.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);
const SLOWEST_BYTES_A_SECOND: u64 = 5 * MIB;

/// Dropping it stops the recording, and removes its files.
#[derive(Debug)]
pub struct Session {
    running: Running,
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
    is_one_file: bool,
    workspace: Workspace,
}

#[derive(Debug)]
struct Running {
    jvm: Jvm,
    recording: Recording,
    needs_stop: bool,
}

impl Session {
    pub fn start(jvm: Jvm, plan: &Plan) -> Result<Self> {
        jvm.check_attach()?;
        jvm.facts().check_recorder()?;
        let room = Room::of(&jvm, plan.max_bytes)?;
        if !plan.force {
            room.check_memory(&jvm)?;
        }
        let duration = plan.duration + jfr::GRACE;
        let workspace = Workspace::create(jvm.tmp()?, duration).doing("make a folder in the JVM's /tmp")?;
        let folder = &workspace.folder;
        let settings = plan.settings.to_jfc(jvm.facts().version.map(|version| version.feature));
        let written = folder.create(SETTINGS_FILE).and_then(|mut file| file.write_all(settings.as_bytes()));
        let file = written.and_then(|()| folder.create(RECORDING_FILE)).doing("write in the JVM's /tmp")?;
        let (settings_path, path) = (folder.path_of(SETTINGS_FILE), folder.path_of(RECORDING_FILE));
        let recording = plan.recording(workspace.name.clone(), settings_path, path, room.budget);

        let warnings = prepare_recorder(&jvm)?.into_iter().collect();
        let flavor = jvm.facts().flavor;
        jfr::read_start_reply(flavor, &any_reply(jvm.command(&recording.start_command(flavor)))?)?;
        let mut chunks = Chunks::default();
        chunks.follow(&jvm.process);
        let running = Running { jvm, recording, needs_stop: true };
        let (began, budget) = (Instant::now(), room.budget);
        Ok(Self { running, workspace, file, chunks, began, duration: plan.duration, budget, warnings })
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

    /// What has reached the JVM's disk so far, oldest first. The last file is still being written.
    pub fn live_chunks(&self) -> &[File] {
        match self.jvm().facts().flavor {
            Flavor::HotSpot => &self.chunks.files,
            Flavor::OpenJ9 => std::slice::from_ref(&self.file),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.live_chunks().iter().map(size).sum()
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
        if self.jvm().facts().flavor == Flavor::HotSpot {
            self.chunks.follow(&self.running.jvm.process);
        }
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
        let Self { mut running, mut workspace, file, chunks, mut warnings, .. } = self;
        let stopped = running.stop(patience);
        // A recorder may put a new file in the place of the one that it was given.
        let file = workspace.folder.open(RECORDING_FILE).unwrap_or(file);
        let is_whole = size(&file) > 0 && (stopped.is_ok() || size(&file) >= chunks.bytes());
        if is_whole {
            return Ok(Recorded { files: vec![file], warnings, is_one_file: true, workspace });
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
        if chunks.bytes() == 0 {
            return Err(cause);
        }
        let reason = if running.jvm.is_alive() { cause.cause() } else { "the JVM was killed".into() };
        warnings.push(format!("{reason}, so this is only what its recorder had written by then"));
        Ok(Recorded { files: chunks.files, warnings, is_one_file: false, workspace })
    }
}

impl Recorded {
    /// Leaves the recording on the JVM's disk, and gives its path there. Its folder is then the caller's to
    /// remove. None if there are only chunks saved from a JVM that did not finish it.
    pub fn keep(&mut self) -> Option<String> {
        self.workspace.is_kept |= self.is_one_file;
        self.is_one_file.then(|| self.workspace.folder.path_of(RECORDING_FILE))
    }
}

impl Running {
    fn stop(&mut self, patience: Duration) -> Result<()> {
        self.needs_stop = false;
        let (jvm, deadline) = (&self.jvm, Deadline::after(patience));
        let flavor = jvm.facts().flavor;
        let ask = || {
            let reply = any_reply(jvm.command_within(&self.recording.stop_command(flavor), patience));
            match reply.and_then(|reply| jfr::read_stop_reply(flavor, &reply)) {
                Ok(Stopped::StillWriting) => None,
                outcome => Some(outcome.map(drop)),
            }
        };
        deadline.poll(ask).unwrap_or_else(|| Err(deadline.missed(jvm))).map_err(|error| {
            Deadline::after(EXIT_PATIENCE).poll(|| (!jvm.is_alive()).then_some(Error::Ended)).unwrap_or(error)
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.needs_stop {
            _ = self.stop(PATIENCE);
        }
    }
}

/// Raises the stack depth where that is safe, and otherwise gives a warning.
fn prepare_recorder(jvm: &Jvm) -> Result<Option<String>> {
    if jvm.facts().flavor == Flavor::OpenJ9 {
        return Ok(None);
    }
    // Attaching takes a while, in which someone might start the recorder. So attach first, and then look.
    jvm.command_within(&["VM.version".to_owned()], LISTENER_PATIENCE)?;
    let facts = jvm.current_facts()?;
    if facts.may_raise_stack_depth() {
        // A JVM without a recorder refuses this, and will say so more clearly when it is asked to record.
        any_reply(jvm.command(&jfr::raise_stack_depth_command()))?;
    }
    if !facts.has_used_recorder() {
        return Ok(None);
    }
    Ok(jfr::read_check_reply(&any_reply(jvm.command(&["JFR.check".to_owned()]))?))
}

/// A refusal's text, like any other reply.
fn any_reply(outcome: Result<String>) -> Result<String> {
    match outcome {
        Err(Error::Refused { reply, .. }) => Ok(reply),
        other => other,
    }
}
