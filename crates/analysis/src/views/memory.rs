//! One JVM's memory against its limits.

use jetlag_profile::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct Memory {
    pub heap_limit_bytes: Option<u64>,
    pub container_limit_bytes: Option<u64>,
    /// Each is null when it has no reading in the range.
    pub heap_after_gc: Option<Course>,
    pub heap_used: Option<Course>,
    pub heap_committed: Option<Course>,
    /// Without the page cache.
    pub container: Option<Course>,
    /// Only our agent sees these.
    pub errors: Vec<OutOfMemoryErrors>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Course {
    pub first_bytes: u64,
    pub last_bytes: u64,
    pub peak_bytes: u64,
    /// The highest reading in each of a chart's buckets.
    pub points: Vec<MemoryReading>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, ToSchema)]
pub struct MemoryReading {
    pub time: Timestamp,
    pub bytes: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct OutOfMemoryErrors {
    /// `heap`, `metaspace`, `threads` or `other`.
    pub resource: String,
    pub first: Timestamp,
    pub last: Timestamp,
}

/// The most serious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryTrouble {
    OomKill,
    OutOfMemoryError,
    NearLimit,
    Growing,
    /// The readings show no trouble, but do not cover the claim that there was none.
    Unchecked,
    Clear,
    NotRecorded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryPlace {
    Heap,
    OutsideHeap,
}

/// The sentences may hold `code` in backticks.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct MemoryVerdict {
    pub trouble: MemoryTrouble,
    /// Null when there is no trouble, or the evidence does not tell.
    pub place: Option<MemoryPlace>,
    pub title: String,
    pub explanation: String,
    pub next_check: String,
}
