//! The tables, together.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashSet;

use crate::accounts::Accounts;
use crate::ids::{FrameId, Table, ThreadId};
use crate::jvm::Jvm;
use crate::runtime::{ReportedDeadlock, Runtime, ThreadDump};
use crate::sample::Track;
use crate::series::Series;
use crate::stack_tree::StackTree;
use crate::symbols::Symbols;
use crate::threads::{Thread, ThreadIdentity};
use crate::time::{TimeRange, Timestamp};
use crate::trace::Trace;

/// Any number of JVMs over any time. No two series of one track saw the same work.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub symbols: Symbols,
    pub stacks: StackTree<FrameId>,
    pub threads: Table<ThreadId, Thread>,
    /// The threads that started while they were being recorded.
    pub new_threads: HashSet<ThreadIdentity>,
    /// During an import, the threads that the JVM's own recorder names and a sampler may not.
    pub jvm_threads: Vec<ThreadId>,
    /// Indexed by [`crate::JvmId`].
    pub jvms: Vec<Jvm>,
    /// A track that the query did not ask for has its series too, without rows.
    pub series: Vec<Series>,
    pub trace: Trace,
    pub runtime: Runtime,
    pub accounts: Accounts,
    /// In time order.
    pub dumps: Vec<ThreadDump>,
    /// When the timed waits ended whose place wall-clock samples took. They tell a busy thread from a stuck one.
    pub displaced_wait_ends: Vec<(ThreadId, Timestamp)>,
    pub reported_deadlocks: Vec<ReportedDeadlock>,
    pub provenance: Provenance,
}

/// What a profile was read from.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    pub inputs: Vec<String>,
    pub chunks: u64,
    pub formats: BTreeSet<String>,
    /// Event type name to count, as the chunks have them.
    pub events: BTreeMap<String, u64>,
    /// What was lost or left out while reading, a sentence each.
    pub warnings: Vec<String>,
}

impl Profile {
    pub fn track(&self, track: Track) -> impl Iterator<Item = &Series> + Clone {
        self.series.iter().filter(move |series| series.track == track)
    }

    /// From the first recorded instant to the last.
    pub fn range(&self) -> TimeRange {
        self.jvms.iter().map(Jvm::range).reduce(TimeRange::hull).unwrap_or_default()
    }
}
