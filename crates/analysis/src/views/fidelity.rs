//! How far a profile can be trusted.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Interval, Scope};

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Fidelity {
    #[serde(flatten)]
    pub scope: Scope,
    /// The share of the selected application threads' CPU time that has no sample, or null when unknown.
    pub missing_share: Option<f64>,
    /// What `missing_share` rests on. Null when that is.
    pub cpu_time: Option<CpuTime>,
    /// The selected samples that are not what they should be, heaviest first.
    pub flaws: Vec<FlawRow>,
    /// Events of any type that the JVM dropped in the range (`jdk.DataLoss`).
    pub dropped_bytes: u64,
    /// Chunks that our agent gave up to its disk limit.
    pub lost_chunks: u64,
    /// The self weight that lies in inlined frames, and so is approximate.
    pub inlined_self: u64,
    /// How far a share near a half may be off, at 95% confidence. Null when events are timed, not sampled.
    pub margin: Option<f64>,
    /// Those with a source of this kind in the range.
    pub jvms: Vec<JvmFidelity>,
    /// Worst first.
    pub checks: Vec<Check>,
    /// Each check that is a warning or worse: its finding, then its remedy.
    pub warnings: Vec<String>,
}

/// CPU time beside its samples, over the time for which both are known.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct CpuTime {
    #[serde(flatten)]
    pub balance: Balance,
    /// Of `missing_share`. Null when the recorder itself counted what it missed.
    pub interval: Option<Interval>,
    /// What threads' samples weigh beyond the CPU time that they used, past chance.
    pub surplus_ns: u64,
    /// The share of these threads' samples that lie in the time that could be checked.
    pub checked_share: f64,
    /// Much of it comes from readings that reach beyond the range or the recording.
    pub is_rough: bool,
    /// Most missing time first.
    pub threads: Vec<ThreadBalance>,
    /// How many threads there were before the limit.
    pub thread_count: u64,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, ToSchema)]
pub struct Balance {
    pub cpu_ns: u64,
    pub sampled_ns: u64,
    pub missing_ns: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct ThreadBalance {
    /// Virtual threads and their carriers are one row, named in square brackets.
    pub name: String,
    /// The index of its JVM in the summary.
    pub jvm: u32,
    #[serde(flatten)]
    pub balance: Balance,
    pub missing_share: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    /// The stack could not be walked, or not to its root.
    Failed,
    /// The sample was never taken.
    Lost,
    /// The stack is that of a later safepoint.
    Biased,
    /// The stack was deeper than the recorder's limit.
    CutOff,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct FlawRow {
    pub flaw: Flaw,
    /// As the recorder gave it.
    pub reason: String,
    pub samples: u64,
    /// In `unit`.
    pub weight: u64,
    /// Of `total` together with the lost samples that are in no stack.
    pub share: f64,
}

/// Whether compiled code can say which method and line it is at, between safepoints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DebugInformation {
    FromStart,
    Unknown,
    /// Only the code that was compiled after a profiler loaded has it.
    SinceAttach,
    Off,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct JvmFidelity {
    /// Its index in the summary.
    pub jvm: u32,
    pub debug_information: DebugInformation,
    /// What its threads' CPU loads were scaled by.
    pub processors: Option<u64>,
    pub processors_guessed: bool,
    /// Our agent's: `perf_event` or `timer`.
    pub cpu_engine: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Good,
    /// Worth knowing, and no fault of the recording.
    Note,
    Warning,
    /// The ranking of methods may well be wrong.
    Poor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Gaps,
    CpuStarvation,
    MissingTime,
    SurplusSamples,
    FailedWalks,
    LostSamples,
    SafepointBias,
    LostData,
    StackDepth,
    DebugInformation,
    SampleCount,
    Inlining,
    Thresholds,
    VirtualThreads,
}

/// `finding` and `remedy` may hold `code` in backticks.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Check {
    pub topic: Topic,
    pub grade: Grade,
    /// A few words, for a badge.
    pub title: String,
    pub finding: String,
    /// Null when all is well.
    pub remedy: Option<String>,
}
