//! Thread dumps, and the deadlocks in them.

use jetlag_profile::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Category, Evidence};

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct ThreadDumps {
    /// Every dump in the range, in time order.
    pub dumps: Vec<DumpSummary>,
    /// What the dumps miss, a sentence each.
    pub notes: Vec<String>,
    /// The index in `dumps` of the one whose threads follow.
    pub shown: Option<u32>,
    /// Deadlocked and stuck threads first.
    pub threads: Vec<DumpedThread>,
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct DumpSummary {
    /// `namespace/pod` of its JVM, or null in a file.
    pub target: Option<String>,
    pub time: Timestamp,
    pub thread_count: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct DumpedThread {
    pub name: String,
    /// As the dump has it, such as `BLOCKED (on object monitor)`. Null for the JVM's own threads.
    pub state: Option<String>,
    /// From the leaf to the root.
    pub frames: Vec<DumpFrame>,
    /// Waiting for work, a connection or an event.
    pub idle: bool,
    pub deadlocked: bool,
    pub stuck: Option<Stuck>,
}

/// A thread that is not idle, and has the same stack in consecutive dumps.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Stuck {
    pub dumps: u32,
    pub since: Timestamp,
    pub until: Timestamp,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct DumpFrame {
    /// `package.Class.method`.
    pub method: String,
    /// Such as `Cart.java:42` or `Native Method`.
    pub location: String,
    pub category: Category,
    /// The dump's remarks under this frame, such as `locked <0x…> (a java.lang.Object)`.
    pub locks: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Deadlocks {
    /// Whether `cycles` is an answer: it has a cycle, or the dumps cover every thread to the end of the range.
    pub checked: bool,
    /// The dumps in the range. Without one, the earlier dump that shows a cycle.
    pub checked_at: Vec<Timestamp>,
    /// Each cycle once, however many dumps show it.
    pub cycles: Vec<DeadlockCycle>,
    /// Where a deadlock could be that is not in `cycles`.
    pub unchecked: Vec<DeadlockHole>,
    /// How to read the result, a sentence each. They may hold `code` in backticks.
    pub notes: Vec<String>,
    /// Set when nothing was checked.
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct DeadlockHole {
    pub cause: HoleCause,
    /// `namespace/pod` of one JVM that it is true of, or null in a file.
    pub target: Option<String>,
    /// What is missing, and how to get it checked. It may hold `code` in backticks.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum HoleCause {
    /// A dump of another time shows a deadlock.
    OutsideRange,
    NoDump,
    DamagedDump,
    /// The recording goes on after the last dump.
    EarlyDump,
    /// The dumps do not say who holds a `java.util.concurrent` lock.
    MonitorsOnly,
    VirtualThreads,
    VirtualThreadsUnknown,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct DeadlockCycle {
    /// `namespace/pod` of its JVM, or null in a file.
    pub target: Option<String>,
    /// Each waits for a lock that the next holds, and the last for one that the first holds.
    pub threads: Vec<DeadlockedThread>,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    /// Threads outside the cycle that wait for one inside it, directly or through others.
    pub blocked_behind: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct DeadlockedThread {
    pub name: String,
    pub waits_for: AwaitedLock,
    /// Where it asks for the lock: the innermost application frame, or else the leaf.
    pub method: Option<String>,
    /// From the leaf to the root.
    pub frames: Vec<DumpFrame>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct AwaitedLock {
    pub kind: LockKind,
    pub class: String,
    pub address: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LockKind {
    /// `synchronized`.
    Monitor,
    /// A `java.util.concurrent` lock.
    Synchronizer,
}
