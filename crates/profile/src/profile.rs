//! The tables, together.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use crate::accounts::Accounts;
use crate::attributes::{AttributeSets, Attributes};
use crate::ids::{FrameId, Id, JvmId, Table, ThreadId};
use crate::jvm::Jvm;
use crate::kinds::Track;
use crate::runtime::{ReportedDeadlock, Runtime, ThreadDump};
use crate::sample::Sample;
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
    pub attributes: AttributeSets,
    /// The threads whose allocation samples hold no history, such as those that started while being recorded.
    pub new_threads: HashSet<ThreadIdentity>,
    /// During an import, the threads that the JVM's own recorder names and a sampler may not.
    pub jvm_threads: Vec<ThreadId>,
    /// Indexed by [`JvmId`].
    pub jvms: Vec<Jvm>,
    /// A track that the query did not ask for has its series too, without rows.
    pub series: Vec<Series>,
    pub trace: Trace,
    pub runtime: Runtime,
    /// During an import, what our agent saw that the JDK's recorder may have too, and when that recorded it.
    pub agent_runtime: Runtime,
    pub jdk_runtime: Vec<(JvmId, TimeRange)>,
    pub accounts: Accounts,
    /// In time order.
    pub dumps: Vec<ThreadDump>,
    /// When waits ended that are in no timed row. They tell a busy thread from a stuck one.
    pub displaced_wait_ends: Vec<(ThreadId, Timestamp)>,
    pub reported_deadlocks: Vec<ReportedDeadlock>,
    pub provenance: Provenance,
    /// The time that a store was asked for. Charts span it, so that what is missing shows.
    pub window: Option<TimeRange>,
    /// Rows and collections are sums over longer times, and not single events.
    pub is_summed: bool,
}

/// What a profile was read from.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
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
    #[inline]
    pub fn attributes_of(&self, row: &Sample) -> &Attributes {
        &self.attributes[row.attributes]
    }

    pub fn track(&self, track: Track) -> impl Iterator<Item = &Series> + Clone {
        self.series.iter().filter(move |series| series.track == track)
    }

    /// A store also gives the JVMs of a scope that have no data in the range.
    pub fn recorded_jvms(&self) -> impl Iterator<Item = &Jvm> {
        self.jvms.iter().filter(|jvm| !jvm.recorded.is_empty())
    }

    pub fn target_of(&self, jvm: JvmId) -> Option<String> {
        self.jvms.get(jvm.index())?.target.clone()
    }

    /// The window, or else from the first recorded instant to the last.
    pub fn range(&self) -> TimeRange {
        self.window.or_else(|| self.recorded_range()).unwrap_or_default()
    }

    pub fn recorded_range(&self) -> Option<TimeRange> {
        self.jvms.iter().flat_map(|jvm| jvm.recorded.iter().copied()).reduce(TimeRange::hull)
    }
}
