//! The agent's answers.

use std::fmt;

/// Why the agent does not start. An attach request returns the number, which never changes its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Protocol = 101,
    Options = 102,
    Busy = 103,
    SignalTaken = 104,
    UnknownJvm = 105,
    Folder = 106,
    Resources = 107,
    Fault = 108,
    Tracing = 109,
    SignalsBlocked = 110,
}

impl Refusal {
    pub fn from_code(code: i32) -> Option<Self> {
        use Refusal::{Busy, Fault, Folder, Options, Protocol, Resources, SignalTaken, UnknownJvm};
        let all = [Protocol, Options, Busy, SignalTaken, UnknownJvm, Folder, Resources, Fault];
        all.into_iter().chain([Self::Tracing, Self::SignalsBlocked]).find(|refusal| *refusal as i32 == code)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Protocol => {
                "the JVM holds the agent of another version of Jetlag. Use that version, or restart the JVM"
            }
            Self::Options => {
                "the agent's options are not valid. Write them like `interval=10ms,wall=50ms,folder=/tmp/chunks`, \
                 with the folder last"
            }
            Self::Busy => "the agent is at work for another recording. Wait until that has ended",
            Self::SignalTaken => {
                "another profiler owns the JVM's profiling signal. Restart the JVM without that profiler"
            }
            Self::UnknownJvm => {
                "the JVM does not describe its structures as HotSpot 8 to 25 do. Look for a newer Jetlag"
            }
            Self::Folder => "the agent cannot write to its folder. Give the JVM's user a folder with room in it",
            Self::Resources => {
                "the JVM may not start another thread or timer. Raise its limits on processes and pending signals"
            }
            Self::Tracing => "the JVM does not let the agent rewrite classes. Record without --trace",
            Self::SignalsBlocked => {
                "the JVM was started with all profiling signals blocked. Launch it with `jetlag record --`, or have \
                 its supervisor leave SIGPROF and SIGVTALRM unblocked"
            }
            Self::Fault => "the agent met a fault of its own. Please report this",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Running,
    /// As it was asked to. Its chunks are complete.
    Stopped,
    /// It did not start, or stopped by itself, for this reason.
    Failed(String),
}

impl Status {
    /// None for a file that is still being written.
    pub fn parse(text: &str) -> Option<Self> {
        match text.strip_suffix('\n')? {
            "running" => Some(Self::Running),
            "stopped" => Some(Self::Stopped),
            line => line.strip_prefix("failed: ").map(|reason| Self::Failed(reason.to_owned())),
        }
    }

    pub fn warning(&self) -> Option<String> {
        let Self::Failed(reason) = self else { return None };
        Some(format!("the agent's samples end early or are missing, because {reason}"))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Running => writeln!(formatter, "running"),
            Self::Stopped => writeln!(formatter, "stopped"),
            Self::Failed(reason) => writeln!(formatter, "failed: {reason}"),
        }
    }
}
