//! Parts that several views share.

use jetlag_profile::{Kind, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a view's weights count. `Samples` stands in where the sampling period is unknown.
pub use jetlag_profile::Unit;

/// Whose code a frame is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Application,
    Library,
    Jdk,
    Jvm,
    Native,
    Kernel,
    /// No code: a name in square brackets that stands for missing frames, such as `[truncated]`.
    Marker,
}

/// Why a view has no samples. The first that fits is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceStatus {
    NoMatchingTarget,
    ProfilingDisabled,
    TemporaryExpired,
    UnsupportedRuntime,
    IngestionGap,
    NotRecorded,
    MissingStackFrames,
    NoSamplesInRange,
}

/// What an empty view shows in place of a blank. Both sentences may hold `code` in backticks.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, ToSchema)]
pub struct Evidence {
    pub status: EvidenceStatus,
    pub explanation: String,
    pub next_check: String,
}

/// The selected samples of one kind as a whole, and how far they can be trusted.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Scope {
    pub kind: Kind,
    pub unit: Unit,
    /// The weight of the selection, in `unit`.
    pub total: u64,
    pub samples: u64,
    /// How many samples of equal weight would say as much. Null for waits that were timed, not sampled.
    pub effective_samples: Option<f64>,
    /// The event types that the numbers come from, or null when the kind was not recorded.
    pub source: Option<String>,
    /// The sampling period, when there is exactly one.
    pub period_ns: Option<u64>,
    /// The selected range, held to the time that was recorded.
    pub from: Timestamp,
    pub to: Timestamp,
    /// How much of that range this kind was being recorded for. Rates are over this time.
    pub recorded_ns: u64,
    /// Threads with at least one selected sample.
    pub threads: u64,
    /// Weight left out of `total` because it is idle time.
    pub hidden_idle: u64,
    /// Weight left out of `total` because the view mode hides the JVM's own threads.
    pub hidden_jvm_threads: u64,
    /// Weight left out for both reasons, which neither figure above holds.
    pub hidden_idle_jvm_threads: u64,
    /// What these numbers mean and miss, a sentence each. They may hold `code` in backticks.
    pub notes: Vec<String>,
    /// Set when a server analysed less than was asked for. It says why, and what to narrow.
    pub held: Option<String>,
    /// Set when a server knows that data of this scope and range is missing.
    pub gaps: Option<String>,
    /// Set when there is nothing to show.
    pub evidence: Option<Evidence>,
}

/// Where a share of samples, 0 to 1, would lie without chance, at 95% confidence.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, ToSchema)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// A method as the views name it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, ToSchema)]
pub struct MethodName {
    /// `package.Class.method`, a native symbol, or a marker.
    pub name: String,
    pub category: Category,
}
