//! Why a JVM was not reached or not recorded. Each message gives the cause, and then the remedy.

use std::io;
use std::time::Duration;

use crate::{MIB, Obstacle, Pid, RecorderRisk};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no process {0}. `jetlag ps` lists the JVMs")]
    NoProcess(Pid),
    #[error("process {pid} ({name}) is not a JVM. `jetlag ps` lists the JVMs")]
    NotJvm { pid: Pid, name: String },
    #[error("no JVM has the main class or jar {name}. Choose one by its pid or name:\n{choices}")]
    NoMatch { name: String, choices: String },
    #[error("no JVM is running here. Start one, or look on the machine or in the container where it runs")]
    NoJvms,
    #[error("several JVMs fit. Choose one by its pid:\n{choices}")]
    Ambiguous { choices: String },
    #[error(
        "the JVM runs as uid {uid} and gid {gid}, and is closed to this user. Use sudo, or run as that user \
         and group (in a container, root needs the SYS_PTRACE, SETUID and SETGID capabilities)"
    )]
    OtherUser { uid: u32, gid: u32 },
    #[error(
        "the JVM holds a capability such as cap_net_bind_service, so Linux hides its files even from its own \
         user, and it has other mounts than Jetlag or does not name its threads. Use sudo (in a container, root \
         needs the SYS_PTRACE capability)"
    )]
    Capabilities,
    #[error("the JVM is still starting. Try again in a moment")]
    Starting,
    #[error("the JVM is suspended. Resume it with `kill -CONT {0}`, or detach its debugger")]
    Suspended(Pid),
    #[error("the JVM has attach disabled. Restart it without {option}")]
    AttachDisabled { option: &'static str },
    #[error(
        "the JVM took options from {path}, which cannot be read now, so attach may be disabled. Put the \
         file back, or restart the JVM with its performance counters on (-XX:+UsePerfData)"
    )]
    UnknownOptions { path: String },
    #[error(
        "the JVM runs with -Xrs and has no attach socket, so the attach signal would kill it. Restart it \
         without -Xrs, or with a /tmp that is writable and is not cleaned of .java_pid files"
    )]
    ReducedSignals,
    #[error(
        "the JVM's attach socket {0} was deleted, and this version cannot make another. Restart the JVM, \
         and keep whatever cleans /tmp away from .java_pid files"
    )]
    SocketDeleted(String),
    #[error(
        "the attach socket {0} belongs to another process, which shares the JVM's /tmp and has the same pid \
         in its own container. Give each container a /tmp of its own"
    )]
    ForeignSocket(String),
    #[error(
        "another user has left {0}, which would make the JVM answer with a thread dump. Remove that file"
    )]
    ForeignTrigger(String),
    #[error(
        "the JVM cannot write to its {0}. Make that writable for the JVM's user (with a read-only root, \
         mount a volume such as an emptyDir there)"
    )]
    Unwritable(String),
    #[error(
        "the disk of the JVM's {folder} is nearly full: {} MiB are free, and recording needs {}. A JVM aborts \
         when its recorder cannot write, so free some space first", .free / MIB, .needed / MIB
    )]
    DiskFull { folder: String, free: u64, needed: u64 },
    #[error(
        "the JVM's container is near its memory limit: it uses {} of {} MiB, and a recording needs {} MiB \
         free or may get it killed. Raise the limit, or take the risk with --force",
        .used / MIB, .limit / MIB, .needed / MIB
    )]
    LowMemory { used: u64, limit: u64, needed: u64 },
    #[error("{}. {}{}", .risk, .risk.remedy(), .risk.about_agent(.obstacle.as_ref()))]
    RecorderUnsafe { risk: RecorderRisk, obstacle: Option<Obstacle> },
    #[error("{0}. Or record without the agent, with --engine jfr")]
    NoAgent(Obstacle),
    #[error("{0}. Or let the JDK's recorder sample, with --jdk-events on")]
    NoEngine(Obstacle),
    #[error("the JVM has no Flight Recorder. {remedy}")]
    NoRecorder { remedy: &'static str },
    #[error(
        "the JVM is recording already, and OpenJ9 runs one recording at a time. Wait for that one to end, or \
         end it with `jcmd PID JFR.stop`"
    )]
    RecorderBusy,
    #[error("the JVM refused {command}. Remove the cause that it gives, and try again:\n{reply}")]
    Refused { command: String, reply: String },
    #[error(
        "the JVM did not answer within {} s. It may be frozen, starved of CPU or in a long collection. Check \
         it with `top -H`, and try again", .0.as_secs()
    )]
    NoAnswer(Duration),
    #[error("the JVM has ended. Look in its log for the reason; `jetlag ps` lists those that run")]
    Ended,
    #[error(
        "the JVM was killed before its recorder wrote anything. Look in its log and in `dmesg` for the reason"
    )]
    NothingRecorded,
    #[error(
        "OpenJ9 is reached only from its own network and IPC namespaces. Use sudo, run Jetlag inside the \
         container, or use `jetlag capture`"
    )]
    OtherNamespace,
    #[error(
        "the JVM does not advertise itself in {0}. If it has just started, try again. Otherwise restart it \
         with that folder writable and with -Dcom.ibm.tools.attach.enable=yes"
    )]
    NotAdvertised(String),
    #[error("cannot {action}: {cause}. Check your permissions and the free space, and try again")]
    Io { action: String, cause: io::Error },
}

impl Error {
    /// The cause alone, for a table.
    pub fn cause(&self) -> String {
        let message = self.to_string();
        message.split_once(". ").map_or(message.as_str(), |(cause, _)| cause).to_owned()
    }

    pub(crate) fn refused(command: &str, reply: &str) -> Self {
        Self::Refused { command: command.to_owned(), reply: reply.trim().chars().take(2_000).collect() }
    }
}

pub(crate) trait Doing<T> {
    /// Names what failed, in words that follow "cannot".
    fn doing(self, action: &str) -> Result<T>;
}

impl<T, Cause: Into<io::Error>> Doing<T> for std::result::Result<T, Cause> {
    fn doing(self, action: &str) -> Result<T> {
        self.map_err(|cause| Error::Io { action: action.to_owned(), cause: cause.into() })
    }
}
