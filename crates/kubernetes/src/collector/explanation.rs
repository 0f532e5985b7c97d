//! Why a JVM is or is not profiled: a reason code, the cause and the remedy.

use jetlag_agent_protocol::Refusal;
use jetlag_attach::{Error, Obstacle, RecorderRisk};
use jetlag_batch::{Reason, limits};
use jetlag_profile::Timestamp;

use super::metadata::{Profiling, Request};
use super::pod_facts::PodFacts;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    pub reason: Reason,
    pub cause: String,
    pub remedy: String,
}

impl Explanation {
    pub fn usual(reason: Reason) -> Self {
        let (cause, remedy) = reason.sentences();
        Self::new(reason, cause, remedy)
    }

    pub fn new(reason: Reason, cause: &str, remedy: &str) -> Self {
        Self { reason, cause: sentence(cause), remedy: sentence(remedy) }
    }

    /// From a message that gives the cause, and then the remedy.
    pub fn of_message(reason: Reason, message: &str) -> Self {
        let (cause, remedy) = message.split_once(". ").unwrap_or((message, reason.sentences().1));
        Self::new(reason, cause, remedy)
    }

    /// What the Pod asks for now, or why it is not to be profiled.
    pub fn request_of(pod: &PodFacts, now: Timestamp) -> Result<Request, Self> {
        match &pod.profiling {
            Profiling::NotRequested => Err(Self::usual(Reason::DisabledByMetadata)),
            Profiling::Disabled => Err(Self::new(
                Reason::DisabledByMetadata,
                "The Pod has `jetlag.dev/profile-disabled=true`, which overrides everything",
                "Remove it, and set `jetlag.dev/profile-mode`",
            )),
            Profiling::Invalid { cause, remedy } => Err(Self::new(Reason::InvalidMetadata, cause, remedy)),
            Profiling::Requested(_) if pod.until.is_some_and(|until| until <= now) => {
                Err(Self::usual(Reason::TemporaryExpired))
            }
            Profiling::Requested(request) => Ok(*request),
        }
    }

    pub fn without_agent(message: &str) -> Self {
        let lead =
            "The JVM is profiled by the JDK's sampler, which misses samples and has no wall clock, because";
        Self::of_message(Reason::Accepted, &format!("{lead} {message}"))
    }

    pub fn agent_alone(risk: RecorderRisk) -> Self {
        Self::of_message(Reason::Accepted, &risk.warning())
    }

    pub fn openj9() -> Self {
        Self::new(
            Reason::UnsupportedJvm,
            "The JVM is OpenJ9, and attaching to it would take more privileges than the collector has",
            "Record it with `jetlag capture`",
        )
    }

    pub fn of_error(error: &Error) -> Self {
        let reason = match error {
            Error::LowMemory { .. } | Error::NoAgent(Obstacle::LowMemory) => Reason::LowMemoryHeadroom,
            Error::RecorderBusy | Error::NoAgent(Obstacle::Refused(Refusal::Busy | Refusal::SignalTaken)) => {
                Reason::ProfilerConflict
            }
            Error::NoRecorder { .. } | Error::NoAgent(_) | Error::NoEngine(_) | Error::NotJvm { .. } => {
                Reason::UnsupportedJvm
            }
            _ => Reason::AttachFailed,
        };
        // The remedies that speak of a command line do not fit here.
        let remedy = match error {
            Error::LowMemory { .. } => reason.sentences().1.to_owned(),
            Error::NoAgent(obstacle) => {
                let remedy = Self::of_message(reason, &obstacle.to_string()).remedy;
                format!("{remedy} Or set `jetlag.dev/engine=auto`")
            }
            Error::NoEngine(obstacle) => {
                format!(
                    "{} Or remove `jetlag.dev/jdk-events`",
                    Self::of_message(reason, &obstacle.to_string()).remedy
                )
            }
            Error::OtherUser { .. } => {
                "Give the collector the SYS_PTRACE, SETUID and SETGID capabilities, and \
                                        check that AppArmor or SELinux lets it look into other containers"
                    .to_owned()
            }
            Error::NotJvm { .. } => "Nothing needs doing, unless the program was meant to be Java".to_owned(),
            Error::Starting => "It is tried again shortly".to_owned(),
            _ => return Self::of_message(reason, &error.to_string()),
        };
        Self::new(reason, &error.cause(), &remedy)
    }
}

/// Parts of it may come from a JVM, so it is held to what the server takes.
fn sentence(text: &str) -> String {
    let mut text = text.trim().trim_end_matches('.').replace(char::is_control, " ");
    text.truncate(text.floor_char_boundary(limits::SENTENCE_BYTES / 2));
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    text + "."
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_has_its_reason_and_a_remedy_that_fits_a_pod() {
        let low =
            Explanation::of_error(&Error::LowMemory { used: 240 << 20, limit: 256 << 20, needed: 64 << 20 });
        assert_eq!(low.reason, Reason::LowMemoryHeadroom);
        assert!(low.cause.contains("240 of 256 MiB") && !low.remedy.contains("--force"), "{low:?}");
        let taken = Explanation::of_error(&Error::NoAgent(Obstacle::Refused(Refusal::SignalTaken)));
        assert_eq!(taken.reason, Reason::ProfilerConflict);
        assert_eq!(taken.remedy, "Restart the JVM without that profiler. Or set `jetlag.dev/engine=auto`.");
        let long = Explanation::of_error(&Error::Refused { command: "x".into(), reply: "é\n".repeat(2000) });
        assert!(long.remedy.len() < limits::SENTENCE_BYTES && !long.remedy.contains('\n'));
    }
}
