//! What may be done to a JVM without harming it.

use jetlag_agent_protocol::RECORDING_NAME;

use crate::{Error, Facts, Flavor, Result, Version};

/// From here on, a JVM whose attach socket was deleted makes another. Older ones print a thread dump.
const REMAKES_SOCKET: Version = Version::new(11, 6);
const FIRST_HOTSPOT_RECORDER: Version = Version::new(8, 262);
const FIRST_OPENJ9_RECORDERS: [Version; 3] =
    [Version::new(11, 27), Version::new(17, 15), Version::new(21, 7)];
/// A running JDK 8 has at least this many, with the interpreter and the serial collector.
const FEWEST_THREADS: usize = 8;
const FIRST_WITH_NOTIFICATION_THREAD: u32 = 14;

pub(crate) const UPGRADE_HOTSPOT: &str =
    "Run it on OpenJDK 8u262 or later, with the jdk.jfr module and without -XX:-FlightRecorder";
pub(crate) const UPGRADE_OPENJ9: &str =
    "Run it on Semeru 11.0.27, 17.0.15, 21.0.7 or later, without -XX:-FlightRecorder";

impl Version {
    /// A build of JDK 8 that states no update gets the benefit of the doubt.
    pub fn check_hotspot_recorder(self) -> Result<()> {
        let is_too_old = self < FIRST_HOTSPOT_RECORDER && self != Self::new(8, 0);
        if is_too_old { Err(Error::NoRecorder { remedy: UPGRADE_HOTSPOT }) } else { Ok(()) }
    }
}

impl Facts {
    /// Without a socket, attaching to HotSpot takes a SIGQUIT. This passes only if that signal will open the
    /// socket, and will neither kill the JVM nor make it print a thread dump.
    pub fn check_attach(&self, has_socket: bool, tmp_is_writable: bool) -> Result<()> {
        if matches!(self.status.state, 'T' | 't') {
            return Err(Error::Suspended(self.pid));
        }
        if self.flavor == Flavor::OpenJ9 {
            return match self.command_line.value("-Dcom.ibm.tools.attach.enable=") {
                Some(value) if value.eq_ignore_ascii_case("no") => {
                    Err(Error::AttachDisabled { option: "-Dcom.ibm.tools.attach.enable=no" })
                }
                _ => Ok(()),
            };
        }
        if !self.has_started() {
            return Err(Error::Starting);
        }
        let has_listened = self.has_bound_socket || self.has_thread("Attach Listener");
        // A killed JVM leaves its socket behind, for the next process with its pid.
        if has_socket && (has_listened || !self.names_threads()) {
            return Ok(());
        }
        self.check_attach_is_enabled()?;
        if !self.handles_quit() {
            return Err(Error::ReducedSignals);
        }
        if !tmp_is_writable {
            return Err(Error::Unwritable("/tmp".into()));
        }
        if has_listened && self.version.is_none_or(|version| version < REMAKES_SOCKET) {
            return Err(Error::SocketDeleted(self.socket_path()));
        }
        Ok(())
    }

    fn check_attach_is_enabled(&self) -> Result<()> {
        let line = &self.command_line;
        if !self.allows_attach.unwrap_or(line.flag("DisableAttachMechanism") != Some(true)) {
            return Err(Error::AttachDisabled { option: "-XX:+DisableAttachMechanism" });
        }
        match (&line.unread_file, self.allows_attach) {
            (Some(path), None) => Err(Error::UnknownOptions { path: path.clone() }),
            _ => Ok(()),
        }
    }

    /// A JVM takes commands before it can run them, so this looks for the last threads that it starts.
    fn has_started(&self) -> bool {
        let names = &self.thread_names;
        let feature = self.version.map(|version| version.feature);
        if !self.names_threads() {
            let is_nameless = feature == Some(8) || names.iter().all(|name| *name == names[0]);
            return is_nameless && names.len() >= FEWEST_THREADS;
        }
        let awaits_notifier = feature >= Some(FIRST_WITH_NOTIFICATION_THREAD)
            && self.command_line.flag("UseNotificationThread") != Some(false)
            && !self.has_thread("Notification Thread");
        self.has_thread("Service Thread") && self.has_thread("VM Periodic Task Thread") && !awaits_notifier
    }

    /// Under -Xrs, a program that embeds the JVM may catch the signal for a purpose of its own.
    fn handles_quit(&self) -> bool {
        self.status.catches_quit && (!self.names_threads() || self.has_thread("Signal Dispatcher"))
    }

    /// Passes when in doubt, since asking a JVM without a recorder to record does no harm.
    pub fn check_recorder(&self) -> Result<()> {
        let line = &self.command_line;
        let is_too_old = |version: Version| match self.flavor {
            // Oracle's JDK 8 has an older recorder, behind a licence switch.
            Flavor::HotSpot if line.flag("UnlockCommercialFeatures") == Some(true) => false,
            Flavor::HotSpot => version.check_hotspot_recorder().is_err(),
            Flavor::OpenJ9 => FIRST_OPENJ9_RECORDERS
                .iter()
                .find(|first| version.feature <= first.feature)
                .is_some_and(|first| version < *first),
        };
        let lacks_module = self.flavor == Flavor::HotSpot && self.lacks_recorder_module;
        if self.version.is_some_and(is_too_old) || lacks_module || line.flag("FlightRecorder") == Some(false)
        {
            let remedy = if self.flavor == Flavor::HotSpot { UPGRADE_HOTSPOT } else { UPGRADE_OPENJ9 };
            return Err(Error::NoRecorder { remedy });
        }
        Ok(())
    }

    /// The recorder's thread starts at its first use, and never ends.
    pub fn has_used_recorder(&self) -> bool {
        self.thread_names.iter().any(|name| name.starts_with("JFR "))
    }

    /// Whether SIGPROF has a handler, and that is not the one of JDK 25's recorder.
    pub(crate) fn has_other_profiler(&self) -> bool {
        self.status.catches_profiling_signal && !self.has_thread("JFR CPU Sampler Thread")
    }

    /// Raising the depth after the recorder's first use crashes JDK 8 and 17, and asking the recorder is
    /// itself a use. So ask this of fresh facts, right before raising it.
    pub fn may_raise_stack_depth(&self) -> bool {
        let line = &self.command_line;
        self.flavor == Flavor::HotSpot
            && self.names_threads()
            && !self.has_used_recorder()
            && line.value("-XX:StartFlightRecording").is_none()
            && !self.has_own_stack_depth()
            && line.flag("UnlockCommercialFeatures").is_none()
    }

    /// Whether its options start a recording that is not Jetlag's.
    pub fn has_own_recording(&self) -> bool {
        let last = self.command_line.value("-XX:StartFlightRecording");
        last.is_some_and(|settings| !settings.starts_with(&format!("=name={RECORDING_NAME},")))
    }

    pub fn has_own_stack_depth(&self) -> bool {
        self.command_line.recorder_option("stackdepth").is_some()
    }

    /// Early builds of JDK 8 do not tell the kernel their threads' names, and a sandbox may not show them.
    fn names_threads(&self) -> bool {
        self.has_thread("VM Thread")
    }
}

#[cfg(test)]
mod tests;
