//! Threads, ranked and grouped by pool.

use jetlag_profile::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Evidence, MethodName, Unit};

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Threads {
    pub from: Timestamp,
    pub to: Timestamp,
    /// The unit of every `cpu`.
    pub cpu_unit: Unit,
    /// The unit of every figure in `states`.
    pub state_unit: Unit,
    /// Where the states come from: wall samples cover all of a thread's time, wait events only part.
    pub state_source: Option<String>,
    /// In the order asked for, at most as many as the limit, and then those with stuck threads.
    pub pools: Vec<Pool>,
    pub pool_count: u64,
    pub thread_count: u64,
    /// What these numbers mean and miss, a sentence each. They may hold `code` in backticks.
    pub notes: Vec<String>,
    pub evidence: Option<Evidence>,
}

/// Threads whose names differ only in their numbers.
#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct Pool {
    /// Such as `http-nio-8080-exec-*`.
    pub name: String,
    #[serde(flatten)]
    pub figures: ThreadFigures,
    /// In the order asked for, at most as many as the limit, and then one that is stuck.
    pub threads: Vec<ThreadRow>,
    pub thread_count: u64,
    pub stuck_count: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct ThreadRow {
    /// `namespace/pod` of its JVM, or null in a file.
    pub target: Option<String>,
    pub name: String,
    pub java_id: Option<u64>,
    pub os_id: Option<u64>,
    pub is_virtual: bool,
    #[serde(flatten)]
    pub figures: ThreadFigures,
    /// Set when the thread dumps show it stuck: the frame where it stands.
    pub stuck_at: Option<String>,
    /// The method with most of its CPU time: the innermost application frame, or else the leaf.
    pub busiest_method: Option<MethodName>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct ThreadFigures {
    pub cpu: u64,
    pub allocated_bytes: u64,
    pub states: StateTimes,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct StateTimes {
    pub running: u64,
    /// Waiting for a CPU. Recorders other than Jetlag's agent count this as running.
    pub runnable: u64,
    pub lock: u64,
    pub io: u64,
    pub waiting: u64,
    pub sleeping: u64,
    pub idle: u64,
}
