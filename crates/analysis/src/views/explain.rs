//! What is wrong, and who is responsible.

use jetlag_profile::{Kind, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Evidence, MethodName};

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Explanation {
    pub from: Timestamp,
    pub to: Timestamp,
    pub conclusion: Conclusion,
    /// Deadlocks and a lack of memory, then the most costly first. A cause stands before its effects, at the costliest one's place.
    pub findings: Vec<Finding>,
    /// When the selection has no fault, the titles of those that its filters or its range leave out.
    pub hidden: Vec<String>,
    /// The kinds that this data cannot show, so that their absence proves nothing.
    pub unchecked: Vec<Unchecked>,
    /// What could be wrong unseen, though its kind was checked or has no rule.
    pub blind_spots: Vec<BlindSpot>,
    /// A sentence each. They may hold `code` in backticks, as may every sentence of this view.
    pub notes: Vec<String>,
    /// Set when nothing could be checked.
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Faults,
    /// The selection has no fault, and the recording has.
    HiddenByFilters,
    /// No fault was found, and the recording lacks evidence that one could have had.
    Inconclusive,
    /// No fault was found in a sound recording. What `unchecked` and `blind_spots` list still holds.
    NoneFound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    CpuHotspot,
    LockContention,
    IoWait,
    OffCpuWait,
    AllocationPressure,
    GcPauses,
    HeapGrowth,
    OutOfMemory,
    Deadlock,
    RepeatedCalls,
    CpuThrottling,
    CpuStarvation,
    ExceptionStorm,
    PinnedVirtualThreads,
    LowFidelity,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Finding {
    pub kind: FindingKind,
    pub title: String,
    /// The innermost application method, or the leaf of a stack that has none. Null when no stack tells.
    pub method: Option<String>,
    pub line: Option<u32>,
    /// Its heaviest stack, from the leaf to the root.
    pub stack: Vec<FindingFrame>,
    /// `namespace/pod` of the JVM where it is worst, or null in a file.
    pub target: Option<String>,
    /// The thread time that it takes, summed over threads. An estimate for allocation, exceptions and heap growth.
    pub cost_ns: u64,
    /// The numbers behind it.
    pub detail: String,
    pub trust: Trust,
    /// What the evidence is, and what it may miss.
    pub basis: String,
    pub advice: String,
    pub link: FindingLink,
    /// The position of the finding that probably brings this one about.
    pub caused_by: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, ToSchema)]
pub struct FindingFrame {
    #[serde(flatten)]
    pub method: MethodName,
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// The fault or its method is inferred, or rests on few samples.
    Low,
    Medium,
    /// It was measured directly, and often enough.
    High,
}

/// The view that shows a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(tag = "view", rename_all = "snake_case")]
pub enum FindingLink {
    /// The stacks of this kind that hold the method.
    Profile {
        kind: Kind,
    },
    Threads,
    Gc,
    Deadlocks,
    Flow,
    Fidelity,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Unchecked {
    pub kind: FindingKind,
    /// What is missing, and how to record it.
    pub reason: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct BlindSpot {
    pub topic: BlindTopic,
    /// What is not seen, and how to see it.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum BlindTopic {
    Gaps,
    UnrecordedJvms,
    LostSamples,
    ShortRecording,
    ShortWaits,
    VirtualThreads,
    OffHeapMemory,
    RareSlowRequests,
}
