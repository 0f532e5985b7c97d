//! A session's recordings in the JDK's recorder.
//!
//! A bounded session has one. A continuous session has a series of short ones that overlap: the recorder has no
//! command to finish a chunk, but does so whenever a recording starts or stops. Each recording also ends by itself,
//! so the recorder stops when this process is gone.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::time::Duration;

use super::chunk_folder::size;
use super::folder::Folder;
use super::hotspot::LISTENER_PATIENCE;
use super::jvm::Jvm;
use super::wire::Deadline;
use super::workspace::{Workspace, random_name};
use crate::error::Doing;
use crate::jfr::{self, Recording, Stopped};
use crate::{Error, Flavor, Inquiry, Plan, RecorderRisk, Result, Settings, Step};

pub(super) const SETTINGS_FILE: &str = "jetlag.jfc";
pub(super) const RECORDING_FILE: &str = "recording.jfr";
/// A JVM that hangs up on us may be running its shutdown hooks, one of which writes the recording.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

/// The `folder` that its methods take is the session's.
#[derive(Debug)]
pub(super) struct Recorder {
    /// A continuous session adds a random suffix to its name for each recording.
    pub template: Recording,
    is_continuous: bool,
    /// The names of those that may be running, oldest first.
    running: VecDeque<String>,
    /// A bounded session's file, which is held open to outlive a container.
    output: Option<File>,
}

impl Recorder {
    pub fn new(workspace: &Workspace, plan: &Plan) -> Self {
        let [settings, output] = [SETTINGS_FILE, RECORDING_FILE].map(|name| workspace.folder.path_of(name));
        let template = plan.recording(workspace.name.clone(), settings, output, plan.max_bytes);
        Self { template, is_continuous: plan.is_continuous(), running: VecDeque::new(), output: None }
    }

    /// Takes over the recordings of an earlier process. Only for a JVM that has used its recorder.
    pub fn adopt(&mut self, jvm: &Jvm) -> Result<()> {
        let reply = any_reply(jvm.command(&["JFR.check".to_owned()]))?;
        let ours = jfr::running_recordings(&reply).filter(|name| name.starts_with(&self.template.name));
        self.running = ours.take(8).map(str::to_owned).collect();
        Ok(())
    }

    pub fn start(&mut self, jvm: &Jvm, folder: &Folder, settings: Settings) -> Result<()> {
        let (flavor, text) = (jvm.facts().flavor, settings.to_jfc_for(jvm.facts()));
        let written = replace(folder, SETTINGS_FILE).and_then(|mut file| file.write_all(text.as_bytes()));
        written.doing("write in the JVM's /tmp")?;
        if !self.is_continuous {
            self.output = Some(replace(folder, RECORDING_FILE).doing("write in the JVM's /tmp")?);
        }
        let mut recording = self.template.clone();
        if self.is_continuous {
            recording.name += &format!("-{}", random_name().doing("name a recording")?);
        }
        let reply = any_reply(jvm.command(&recording.start_command(flavor)));
        // A JVM that does not answer may start it later, and a continuous session is still there to stop it.
        let may_start_later = reply.is_err() && self.is_continuous;
        let started = reply.and_then(|reply| jfr::read_start_reply(flavor, &reply));
        self.running.extend((started.is_ok() || may_start_later).then_some(recording.name));
        started
    }

    /// Finishes the recorder's chunk, by stopping the older of two recordings or by starting a second.
    pub fn rotate(&mut self, jvm: &Jvm, folder: &Folder, settings: Settings) -> Result<()> {
        while self.running.len() > 1 {
            if self.stop_oldest(jvm, folder, jfr::PATIENCE)? == Stopped::Now {
                return Ok(());
            }
        }
        self.start(jvm, folder, settings)
    }

    pub fn stop_oldest(&mut self, jvm: &Jvm, folder: &Folder, patience: Duration) -> Result<Stopped> {
        let Some(name) = self.running.front().cloned() else { return Ok(Stopped::Earlier) };
        if !jvm.is_alive() {
            return Err(Error::Ended);
        }
        let (flavor, deadline) = (jvm.facts().flavor, Deadline::after(patience));
        let command = Recording { name, ..self.template.clone() }.stop_command(flavor);
        let ask = || {
            let reply = any_reply(jvm.command_within(&command, patience));
            let outcome = reply.and_then(|reply| jfr::read_stop_reply(flavor, &reply));
            (!matches!(outcome, Ok(Stopped::StillWriting))).then_some(outcome)
        };
        let outcome = deadline.poll(ask).unwrap_or_else(|| Err(deadline.missed(jvm)));
        if matches!(outcome, Ok(_) | Err(Error::Refused { .. })) {
            self.running.pop_front();
            // The file is a copy of chunks that were taken already. The next recording needs an empty one.
            if self.is_continuous {
                _ = replace(folder, RECORDING_FILE);
            }
        }
        outcome.map_err(|error| {
            Deadline::after(EXIT_PATIENCE).poll(|| (!jvm.is_alive()).then_some(Error::Ended)).unwrap_or(error)
        })
    }

    /// Leaves the recordings to end by themselves.
    pub fn abandon(&mut self) {
        self.running.clear();
    }

    pub fn is_running(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn output_bytes(&self) -> u64 {
        self.output.as_ref().map_or(0, size)
    }

    /// None if the recorder was never started.
    pub fn take_output(&mut self, folder: &Folder) -> Option<File> {
        // A recorder may put a new file in the place of the one that it was given.
        self.output.take().map(|given| folder.open(RECORDING_FILE).unwrap_or(given))
    }
}

fn replace(folder: &Folder, name: &str) -> io::Result<File> {
    _ = folder.remove(name);
    folder.create(name)
}

/// Why the JDK's recorder must not be used. Ask before any of its commands, since each loads part of it.
pub(super) fn risk(jvm: &Jvm, mut inquiry: Inquiry) -> Result<Option<RecorderRisk>> {
    if jvm.facts().flavor == Flavor::HotSpot {
        // This waits for no collection, so a JVM that is frozen is found out soon.
        jvm.command_within(&["VM.version".to_owned()], LISTENER_PATIENCE)?;
    }
    let mut reply = String::new();
    loop {
        match inquiry.next(&reply) {
            Step::Ask { commands, after } => {
                std::thread::sleep(after);
                reply = any_reply(jvm.command(&[commands.to_owned()]))?;
            }
            Step::Done(risk) => return Ok(risk),
        }
    }
}

/// Raises the stack depth where that is safe. Gives a warning if someone else is recording.
pub(super) fn prepare(jvm: &Jvm) -> Result<Option<String>> {
    if jvm.facts().flavor == Flavor::OpenJ9 {
        return Ok(None);
    }
    // Attaching and `risk` take a while, in which someone might have started the recorder.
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
