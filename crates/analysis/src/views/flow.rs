//! Execution flow. Its times are nanoseconds from the start of the recording.

use jetlag_profile::{Ending, NotTraced, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Evidence, MethodName};

/// Names a call, or in an estimate a stretch of samples, for as long as the recording and the view mode stay.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, ToSchema,
)]
pub struct CallId(pub u32);

/// Method statistics and repetitions.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Flow {
    /// False for an estimate from samples, which has no counts.
    pub exact: bool,
    /// Whether the recording has traced calls, even if an estimate was asked for.
    pub has_trace: bool,
    pub source: Option<String>,
    pub from: Timestamp,
    pub to: Timestamp,
    pub calls: Option<u64>,
    /// The part of `calls` that is known only in sum.
    pub summed_calls: Option<u64>,
    pub methods: Vec<FlowMethod>,
    pub method_count: u64,
    /// The costliest first. An estimate has none.
    pub repetitions: Vec<Repetition>,
    pub repetition_count: u64,
    /// The busiest first, and at most 1,000.
    pub threads: Vec<FlowThread>,
    pub thread_count: u64,
    /// When the calls that can be drawn begin and end.
    pub extent: Option<Stretch>,
    /// Where only slow calls can be drawn.
    pub past_budget: Vec<Stretch>,
    pub not_traced: Vec<NotTraced>,
    /// What the figures mean and miss, a sentence each. They may hold `code` in backticks.
    pub notes: Vec<String>,
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, ToSchema)]
pub struct Stretch {
    pub start_ns: i64,
    pub duration_ns: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct FlowMethod {
    #[serde(flatten)]
    pub method: MethodName,
    pub calls: Option<u64>,
    /// Its own time, with that of the callees that are not traced. `jdk.MethodTiming` has none.
    pub base_ns: Option<u64>,
    /// With its callees. Recursion counts once.
    pub cumulative_ns: u64,
    pub mean_ns: Option<u64>,
    /// Null unless every call was recorded by itself.
    pub p50_ns: Option<u64>,
    pub p90_ns: Option<u64>,
    pub p99_ns: Option<u64>,
    pub max_ns: u64,
    /// The slowest call that was recorded by itself.
    pub slowest: Option<CallPosition>,
}

/// The runs of one pattern in one caller.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Repetition {
    /// The methods of one round. One that repeats within the round stands once.
    pub pattern: Vec<String>,
    /// The rounds of the longest run.
    pub count: u64,
    /// The rounds of the shortest.
    pub least_count: u64,
    pub runs: u64,
    /// Of the calls of all runs, without the time between them. Recursion counts once.
    pub cumulative_ns: u64,
    /// Null when no traced method made the calls.
    pub caller: Option<MethodName>,
    /// The longest run.
    pub example: CallPosition,
}

/// Where a call is, or a run of calls.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct CallPosition {
    /// Of a run, the first call.
    pub id: CallId,
    pub thread_key: u32,
    pub depth: u32,
    #[serde(flatten)]
    pub stretch: Stretch,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct FlowThread {
    pub key: u32,
    pub name: String,
}

/// The calls in view, at the screen's resolution.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct FlowViewport {
    pub lanes: Vec<FlowLane>,
    /// The threads with a call in view, shown or not.
    pub lane_count: u64,
    /// What the lanes' `method` and `pattern` are positions in.
    pub methods: Vec<MethodName>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct FlowLane {
    pub thread: FlowThread,
    pub first_depth: u32,
    /// The levels that the calls in view take, as far as they are shown.
    pub levels: u32,
    pub has_deeper_calls: bool,
    /// Callers come before their callees.
    pub stripes: Vec<Stripe>,
    pub markers: Vec<RepetitionMarker>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Stripe {
    /// In a crowd, the longest of the calls that were looked at.
    pub call: CallId,
    pub method: u32,
    pub depth: u32,
    #[serde(flatten)]
    pub stretch: Stretch,
    /// 0 for one call. Otherwise it is a crowd of calls too short to draw, which take this many levels.
    pub crowd_levels: u32,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct RepetitionMarker {
    #[serde(flatten)]
    pub rounds: Rounds,
    pub first_call: CallId,
    pub depth: u32,
    #[serde(flatten)]
    pub stretch: Stretch,
    /// Of its calls, without the time between them.
    pub cumulative_ns: u64,
    /// It stands in place of its calls.
    pub is_folded: bool,
    /// The costliest repetition of more than two rounds inside it.
    pub holds: Option<Rounds>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Rounds {
    pub count: u64,
    pub pattern: Vec<u32>,
}

/// One call, with its callers and callees.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Invocation {
    #[serde(flatten)]
    pub call: CallSummary,
    pub thread: FlowThread,
    pub base_ns: u64,
    /// The time of callees that were past the budget, and so are not listed.
    pub unrecorded_ns: u64,
    pub ending: Ending,
    /// From its caller outwards, and at most 50.
    pub callers: Vec<CallSummary>,
    /// By method, the costliest first.
    pub callees: Vec<Callee>,
    /// Its place among the method's selected calls, from 1, and their number. Null in an estimate.
    pub ordinal: Option<u64>,
    pub of: Option<u64>,
    pub previous: Option<CallSummary>,
    pub next: Option<CallSummary>,
    pub slowest: Option<CallSummary>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct CallSummary {
    pub method: MethodName,
    #[serde(flatten)]
    pub place: CallPosition,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Callee {
    pub calls: Option<u64>,
    pub cumulative_ns: u64,
    pub slowest: CallSummary,
}
