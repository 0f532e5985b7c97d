//! The recorder's diagnostic commands, as the words after `jcmd PID`, and the meaning of their replies.
//!
//! Both JVMs report most failures as ordinary replies, so only a known reply counts as success.

use std::time::Duration;

use crate::verdict::{UPGRADE_HOTSPOT, UPGRADE_OPENJ9};
use crate::{Error, Flavor, MIB, Result};

/// The most that the recorder allows. Its default is 64.
pub const STACK_DEPTH: u32 = 2048;
/// How long a recording outlives a client that was killed.
pub const GRACE: Duration = Duration::from_secs(10);
/// A busy JVM on a fraction of a core takes many seconds to load its recorder.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// How long to wait for a recording of this size to stop, which copies its data.
pub fn stop_patience(bytes: u64) -> Duration {
    const SLOWEST_BYTES_A_SECOND: u64 = 5 * MIB;
    PATIENCE + Duration::from_secs(bytes / SLOWEST_BYTES_A_SECOND)
}

/// Its name and paths must hold no space, comma or quote.
#[derive(Clone, Debug)]
pub struct Recording {
    pub name: String,
    pub settings_path: String,
    pub path: String,
    /// After this it ends by itself.
    pub duration: Duration,
    /// Past this, HotSpot drops the oldest data. OpenJ9 has no limit.
    pub max_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    Now,
    /// It ended by itself, or someone else stopped it. Its file has been written.
    Earlier,
    /// It has just ended by itself. Ask again.
    StillWriting,
}

impl Recording {
    pub fn start_command(&self, flavor: Flavor) -> Vec<String> {
        let Self { name, settings_path, path, duration, max_bytes } = self;
        let seconds = duration.as_millis().div_ceil(1000);
        let mut words = vec!["JFR.start".into(), format!("filename={path}"), format!("duration={seconds}s")];
        if flavor == Flavor::HotSpot {
            words.extend([
                format!("name={name}"),
                format!("settings={settings_path}"),
                format!("maxsize={max_bytes}"),
                "dumponexit=true".into(),
            ]);
        }
        words
    }

    pub fn stop_command(&self, flavor: Flavor) -> Vec<String> {
        let name = (flavor == Flavor::HotSpot).then(|| format!("name={}", self.name));
        ["JFR.stop".to_owned()].into_iter().chain(name).collect()
    }
}

/// Only for a JVM of which [`crate::Facts::may_raise_stack_depth`] holds.
pub fn raise_stack_depth_command() -> Vec<String> {
    vec!["JFR.configure".into(), format!("stackdepth={STACK_DEPTH}")]
}

pub fn read_start_reply(flavor: Flavor, reply: &str) -> Result<()> {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| reply.contains(phrase));
    if says(&["Started recording", "Start JFR recording"]) {
        Ok(())
    } else if says(&["only one recording", "at the same time as -XX:"]) {
        Err(Error::RecorderBusy)
    } else if flavor == Flavor::OpenJ9 && says(&["not recognized", "not enabled"]) {
        Err(Error::NoRecorder { remedy: UPGRADE_OPENJ9 })
    } else if says(&["Unknown diagnostic command", "jdk.jfr not found", "is disabled", "not enabled"]) {
        Err(Error::NoRecorder { remedy: UPGRADE_HOTSPOT })
    } else {
        Err(Error::refused("JFR.start", reply))
    }
}

/// A warning, if the reply to `JFR.check` lists a recording of someone else.
pub fn read_check_reply(reply: &str) -> Option<String> {
    let is_foreign = |line: &str| line.contains("(running)") && !line.contains("name=jetlag");
    let warning = "another recording is running in this JVM, and goes on. This file holds its events too";
    reply.lines().any(is_foreign).then(|| warning.to_owned())
}

/// The names of the running recordings in the reply to `JFR.check`.
pub fn running_recordings(reply: &str) -> impl Iterator<Item = &str> {
    let running = reply.lines().filter(|line| line.contains("(running)"));
    running.filter_map(|line| Some(line.split_once("name=")?.1.split(' ').next()?.trim_matches('"')))
}

pub fn read_stop_reply(flavor: Flavor, reply: &str) -> Result<Stopped> {
    let says = |phrase: &str| reply.contains(phrase);
    match flavor {
        _ if says("Stopped recording") || says("Stop JFR recording") => Ok(Stopped::Now),
        Flavor::OpenJ9 if says("run JFR.start first") => Ok(Stopped::Earlier),
        Flavor::HotSpot if says("already stopped") => Ok(Stopped::StillWriting),
        // HotSpot ends this sentence with the name alone when it knows no such recording.
        Flavor::HotSpot if says("Could not stop recording") && reply.trim_end().ends_with("\".") => {
            Ok(Stopped::Earlier)
        }
        Flavor::HotSpot if says("Could not find") => Ok(Stopped::Earlier),
        _ => Err(Error::refused("JFR.stop", reply)),
    }
}
