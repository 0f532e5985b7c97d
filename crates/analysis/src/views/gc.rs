//! Garbage collections and their pauses.

use jetlag_profile::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Evidence;

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Gc {
    pub from: Timestamp,
    pub to: Timestamp,
    /// Collections that began in the range.
    pub collections: u64,
    pub total_pause_ns: u64,
    /// The share of the recorded time, 0 to 1, for which the application stood still.
    pub pause_share: f64,
    /// Over single pauses: a concurrent collection has several.
    pub pauses: Option<PausePercentiles>,
    /// Longest total pause first.
    pub causes: Vec<GcCause>,
    /// In time order. Past the limit, the longest of each stretch of time stands for its neighbours.
    pub events: Vec<GcEvent>,
    /// What else the JVM spent time on, where our agent recorded it.
    pub other_work: Vec<JvmWork>,
    /// The most in any JVM, as of its collections.
    pub metaspace_bytes: Option<u64>,
    /// What these figures miss, a sentence each.
    pub notes: Vec<String>,
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, ToSchema)]
pub struct PausePercentiles {
    pub count: u64,
    pub p50_ns: u64,
    pub p90_ns: u64,
    pub p99_ns: u64,
    pub max_ns: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct GcCause {
    pub collector: String,
    pub cause: String,
    pub collections: u64,
    pub total_pause_ns: u64,
    pub longest_pause_ns: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct GcEvent {
    pub time: Timestamp,
    pub collector: String,
    pub cause: String,
    /// From start to end, concurrent work included.
    pub duration_ns: u64,
    pub pause_ns: u64,
    pub longest_pause_ns: u64,
    pub heap_before_bytes: Option<u64>,
    pub heap_after_bytes: Option<u64>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct JvmWork {
    /// Such as `Class loading`.
    pub name: String,
    pub count: Option<u64>,
    /// Over all threads.
    pub total_ns: u64,
    /// What the time means for the application.
    pub meaning: String,
}
