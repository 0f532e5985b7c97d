//! A recording of the JDK's recorder in a running JVM.

use std::io::Write;
use std::time::Duration;

use super::folder::Folder;
use super::hotspot::LISTENER_PATIENCE;
use super::jvm::{Jvm, PATIENCE};
use super::wire::Deadline;
use crate::error::Doing;
use crate::jfr::{self, Recording, Stopped};
use crate::{Error, Flavor, Hindrance, Inquiry, Result, Settings, Step};

pub(super) const SETTINGS_FILE: &str = "jetlag.jfc";
/// A JVM that hangs up on us may be running its shutdown hooks, one of which writes the recording.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

/// Dropping it stops it.
#[derive(Debug)]
pub(super) struct Running {
    pub jvm: Jvm,
    pub recording: Recording,
    needs_stop: bool,
}

impl Running {
    pub fn new(jvm: Jvm, recording: Recording) -> Self {
        Self { jvm, recording, needs_stop: false }
    }

    /// `folder` is the one that has the recording's settings path.
    pub fn start(&mut self, folder: &Folder, settings: Settings) -> Result<()> {
        let facts = self.jvm.facts();
        let text = settings.to_jfc_for(facts);
        _ = folder.remove(SETTINGS_FILE);
        let written = folder.create(SETTINGS_FILE).and_then(|mut file| file.write_all(text.as_bytes()));
        written.doing("write in the JVM's /tmp")?;
        let reply = any_reply(self.jvm.command(&self.recording.start_command(facts.flavor)))?;
        jfr::read_start_reply(facts.flavor, &reply)?;
        self.needs_stop = true;
        Ok(())
    }

    pub fn is_started(&self) -> bool {
        self.needs_stop
    }

    pub fn stop(&mut self, patience: Duration) -> Result<()> {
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

/// Why the JDK's recorder must not be used. Ask before any of its commands, since each loads part of it.
pub(super) fn hindrance(jvm: &Jvm) -> Result<Option<Hindrance>> {
    if jvm.facts().flavor == Flavor::HotSpot {
        // This waits for no collection, so a JVM that is frozen is found out soon.
        jvm.command_within(&["VM.version".to_owned()], LISTENER_PATIENCE)?;
    }
    let (mut inquiry, mut reply) = (Inquiry::of(jvm.facts()), String::new());
    loop {
        match inquiry.next(&reply) {
            Step::Ask { commands, after } => {
                std::thread::sleep(after);
                reply = any_reply(jvm.command(&[commands.to_owned()]))?;
            }
            Step::Done(hindrance) => return Ok(hindrance),
        }
    }
}

/// Raises the stack depth where that is safe, and otherwise gives a warning.
pub(super) fn prepare(jvm: &Jvm) -> Result<Option<String>> {
    if jvm.facts().flavor == Flavor::OpenJ9 {
        return Ok(None);
    }
    // Attaching and `hindrance` take a while, in which someone might have started the recorder.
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
pub(super) fn any_reply(outcome: Result<String>) -> Result<String> {
    match outcome {
        Err(Error::Refused { reply, .. }) => Ok(reply),
        other => other,
    }
}
