//! Finds JVMs, speaks their attach protocols, and records them without doing them harm.
//!
//! Every decision is a pure function of text from `/proc`, and builds on any platform. Only reaching a JVM
//! needs Linux.

mod agent;
mod command_line;
pub mod disk;
mod dump_chunk;
mod engines;
mod error;
mod facts;
mod headroom;
pub mod jfr;
pub mod launch;
mod launched_agent;
mod lease;
#[cfg(target_os = "linux")]
mod linux;
pub mod memory;
mod perf_data;
mod plan;
mod recorder_risk;
mod settings;
mod status;
mod verdict;
mod version;

pub use agent::{Agent, Glibc, Obstacle, Trace};
pub use engines::{Engines, JdkEvents};
pub use error::{Error, Result};
pub use facts::{Facts, Flavor, ProcessText, ReadFile, choose};
pub use headroom::{Area, Inquiry, Shortage, Step};
pub use jetlag_cgroup as cgroup;
#[cfg(target_os = "linux")]
pub use linux::{ChunkFolder, Descendants, Folder, Jvm, Listed, Session, allow_many_open_files, find, list};
pub use plan::{Ending, Plan};
pub use recorder_risk::RecorderRisk;
pub use settings::{Settings, ThreadDumps};
pub use status::{Pid, Stat};
pub use version::Version;

const MIB: u64 = 1 << 20;
