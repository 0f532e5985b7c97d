//! What the JVM agent and its controllers say to each other.
//!
//! A controller starts the agent with [`Options`], at launch or by attach. All else goes through files in the
//! folder that it names, so that stopping needs nothing from a JVM that hangs:
//!
//! | File | Written by | Meaning |
//! |---|---|---|
//! | `lease` | The controller | Touched to keep the agent going, and removed to stop it |
//! | `PID.status` | The agent | Its [`Status`] |
//! | `PID.fault` | The agent | It is there if the agent's own code has faulted, which the JVM does not survive |
//! | `PID-NNNNNN.jfr` | The agent | A chunk. The last one grows each second, and is whole after each |
//! | `PID-0-trace-NNNNNN.jfr` | The agent | The same for traced calls |
//! | `start-recorder.jfc` | The controller | At launch, the agent also starts the JDK's recorder, with these settings |
//! | `finished/jvm-pid-PID-all.jfr` | The JDK's recorder | That recording, once it has ended |

mod options;
mod status;
mod trace;

pub use options::Options;
pub use status::{Refusal, Status};
pub use trace::{DEFAULT_TRACE_BUDGET, Pattern};

/// Raise this, and the number in [`LIBRARY_FILE`], when an agent and an earlier controller would disagree.
pub const VERSION: u32 = 2;

/// A JVM that has a file of this name mapped has the agent already. An agent stays in a JVM for good, so that of a
/// later version is loaded beside it.
pub const LIBRARY_FILE: &str = "libjetlag-agent-2.so";
/// A JVM that has a thread of this name is being sampled.
pub const SAMPLER_THREAD: &str = "jetlag-sampler";
/// Our thread that may call the JVM.
pub const INSPECTOR_THREAD: &str = "jetlag-namer";
pub const LEASE_FILE: &str = "lease";
pub const STATUS_SUFFIX: &str = ".status";
pub const CHUNK_SUFFIX: &str = ".jfr";
pub const RECORDER_SETTINGS_FILE: &str = "start-recorder.jfc";
pub const RECORDINGS_FOLDER: &str = "finished";
/// The name of the JDK's recording in a launched JVM.
pub const RECORDING_NAME: &str = "jetlag";

/// It holds the pid as the names that the JDK chooses do.
pub fn recording_file(pid: u32) -> String {
    format!("{RECORDINGS_FOLDER}/jvm-pid-{pid}-all{CHUNK_SUFFIX}")
}

/// A JVM's chunks sort by name in the order that they were written.
pub fn chunk_file(pid: u32, sequence: u64) -> String {
    format!("{pid}-{sequence:06}{CHUNK_SUFFIX}")
}

/// These sort before the others, so that the last of all is still the sampler's newest.
pub fn trace_chunk_file(pid: u32, sequence: u64) -> String {
    format!("{pid}-0-trace-{sequence:06}{CHUNK_SUFFIX}")
}

pub fn fault_file(pid: u32) -> String {
    format!("{pid}.fault")
}

pub fn status_file(pid: u32) -> String {
    format!("{pid}{STATUS_SUFFIX}")
}
