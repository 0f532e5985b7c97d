//! What a recording holds.

use std::collections::BTreeMap;

use jetlag_profile::{Kind, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Summary {
    pub files: Vec<String>,
    pub chunks: u64,
    /// The JFR format versions of the chunks, such as `2.1`.
    pub formats: Vec<String>,
    pub start: Timestamp,
    pub end: Timestamp,
    pub duration_ns: u64,
    pub jvms: Vec<JvmSummary>,
    /// One entry for each kind, recorded or not.
    pub kinds: Vec<KindSummary>,
    pub thread_dumps: u64,
    /// Event type name to count, as the files have them.
    pub events: BTreeMap<String, u64>,
    /// What was lost or left out while reading.
    pub warnings: Vec<String>,
    /// What a server says that its data lacks.
    pub notes: Vec<String>,
    /// Set when a server has no recording of the scope and range.
    pub evidence: Option<super::Evidence>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct JvmSummary {
    /// `namespace/pod`, or null in a file.
    pub target: Option<String>,
    pub start: Timestamp,
    pub end: Timestamp,
    pub name: Option<String>,
    pub version: Option<String>,
    pub pid: Option<u64>,
    pub started: Option<Timestamp>,
    /// The main class, module or jar. The program's arguments are not kept.
    pub main: Option<String>,
    /// The JVM's options, without the values that could be secret.
    pub options: Vec<String>,
    /// What wrote the chunks: `JDK Flight Recorder`, `async-profiler 4.0` and the like.
    pub recorders: Vec<String>,
    pub os: Option<String>,
    pub hardware_threads: Option<u64>,
    pub collectors: Vec<String>,
    pub max_heap_bytes: Option<u64>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct KindSummary {
    pub kind: Kind,
    /// The event types that this kind comes from, or null when it was not recorded.
    pub source: Option<String>,
}

/// Which code counts as the application's.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct ApplicationPackages {
    /// False when the user named the prefixes.
    pub guessed: bool,
    pub prefixes: Vec<String>,
}
