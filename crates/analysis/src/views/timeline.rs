//! What each thread did when.

use jetlag_profile::{FrameType, State, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Category, Evidence, Unit};

/// The rows that a timeline has, whatever part of it is in view.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct TimelineThreads {
    /// The busiest first.
    pub pools: Vec<TimelinePool>,
    /// How many threads there were before the limit, which keeps the busiest.
    pub thread_count: u64,
    /// Threads that the view mode hides, because they are the JVM's own.
    pub hidden_jvm_threads: u64,
    /// The sorts of event that the recording has.
    pub recorded: Vec<EventSort>,
    /// What the rows are built from and what they miss, a sentence each. They may hold `code` in backticks.
    pub notes: Vec<String>,
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct TimelinePool {
    /// Asks for the row that sums the pool's threads up.
    pub key: String,
    pub name: String,
    /// In the order of their names and numbers.
    pub threads: Vec<TimelineThread>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct TimelineThread {
    /// `namespace/pod` of its JVM, or null in a file.
    pub target: Option<String>,
    /// Asks for the thread's row. It is the same whenever the thread is read.
    pub key: String,
    pub name: String,
    pub is_of_the_jvm: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventSort {
    #[default]
    Allocation,
    WallSample,
    /// A burst of a collector's phases, which has no stack.
    GcWork,
    /// A lock wait, I/O call, sleep, park or `Object.wait`, with its exact duration.
    Wait,
    CpuSample,
}

/// Some rows between two times, cut into equal columns.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Timeline {
    pub from: Timestamp,
    pub to: Timestamp,
    pub columns: u32,
    pub bands: Bands,
    /// The rows asked for that exist, in that order.
    pub rows: Vec<TimelineRow>,
    pub stacks: Vec<TimelineStack>,
    pub methods: Vec<TimelineMethod>,
}

/// Figures of whole JVMs, whichever threads and stacks are selected. Each has a value a column, or is empty
/// when it was not recorded.
#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct Bands {
    /// Shares of all processors, 0 to 1, averaged over the JVMs. Null where there is no reading.
    pub jvm_load: Vec<Option<f32>>,
    pub machine_load: Vec<Option<f32>>,
    /// Sampled CPU time over elapsed time, in Java threads and in the JVM's own.
    pub java_cores: Vec<f32>,
    pub jvm_cores: Vec<f32>,
    /// The share of the column that GC pauses took.
    pub paused: Vec<f32>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct TimelineRow {
    pub key: String,
    /// The selected threads that it stands for.
    pub threads: u32,
    /// What the states leave of a column is unknown.
    pub states: Vec<StateShares>,
    /// How many events begin in each column. Empty for a pool, as are the rest.
    pub counts: Vec<u32>,
    /// For each column, the colours of all its events' stacks. Empty when no colour was asked for.
    pub colours: Vec<u8>,
    pub blocks: TimelineBlocks,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct StateShares {
    pub state: State,
    /// Of each column, rounded to a whole percent. A trace counts as 1.
    pub percent: Vec<u8>,
}

/// The events that are drawn, as columns of a table. Where several share a column of the timeline, one in
/// the state that took most of it stands for them.
#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct TimelineBlocks {
    pub column: Vec<u32>,
    pub width: Vec<u32>,
    /// Indexes into `stacks`.
    pub stack: Vec<u32>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct TimelineStack {
    /// Indexes into `methods`, from the leaf, as far as the depth asked for.
    pub methods: Vec<u32>,
    /// Bit `i` is set when the whole stack holds the name that `coloured` has at `i`.
    pub colours: u8,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct TimelineMethod {
    pub name: String,
    pub category: Category,
    /// Bit `i` is set when it lies in the name that `coloured` has at `i`.
    pub colours: u8,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct TimelineEvent {
    pub id: String,
    /// The key of its thread's row.
    pub row: String,
    pub thread: String,
    pub sort: EventSort,
    /// The event types that it may have come from.
    pub source: String,
    pub time: Timestamp,
    /// How long it lasted, or for a sample, how long it is drawn.
    pub duration_ns: u64,
    pub state: State,
    pub weight: u64,
    pub unit: Unit,
    /// More than 1 for a run of identical samples.
    pub samples: u32,
    /// The allocated class, the lock's class, the address or file, or a collector's longest phase.
    pub subject: Option<String>,
    /// The thread that held the lock.
    pub holder: Option<String>,
    /// From the leaf to the root.
    pub frames: Vec<EventFrame>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct EventFrame {
    pub name: String,
    pub category: Category,
    pub line: Option<u32>,
    pub frame_type: FrameType,
    /// As in [`TimelineMethod`].
    pub colours: u8,
}
