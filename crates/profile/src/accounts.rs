//! What the samples can be checked against: the CPU time that threads really used, and admitted losses.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ids::{JvmId, ThreadId};
use crate::stable_enum;
use crate::time::{Nanos, TimeRange, Timestamp};

/// Empty unless the query asked for it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Accounts {
    pub cpu_use: Vec<CpuUse>,
    /// What each JVM's CPU use was scaled by.
    pub processors: BTreeMap<JvmId, Processors>,
    pub losses: Vec<Loss>,
    /// Empty once an import has turned them into `cpu_use`.
    pub(crate) loads: Vec<ChunkLoads>,
}

/// How busy one thread was over one stretch of a recording.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct CpuUse {
    pub thread: ThreadId,
    /// It runs virtual threads, whose samples do not name it.
    pub is_carrier: bool,
    pub span: TimeRange,
    /// The share of one processor that it used over `span`, 0 to 1.
    pub busy: f64,
    /// The thread's previous reading. The JVM saves up amounts under 1 ms, so some may date from then.
    pub since: Timestamp,
    /// Set when `busy` is an average that began at an unknown time. It is the least CPU time in `span`.
    pub at_least: Option<Nanos>,
}

/// The processors that a JVM was allowed, which may be fewer than its machine has.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Processors {
    pub count: u64,
    pub is_guess: bool,
}

/// Something that a recorder says it gave up.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Loss {
    pub jvm: JvmId,
    pub time: Timestamp,
    pub lost: Lost,
    pub amount: u64,
    pub thread: Option<ThreadId>,
}

stable_enum! {
    pub enum Lost {
        /// CPU samples that found their queue full.
        Samples = 0 as "samples",
        /// The bytes of events of any type that found the buffers full.
        Bytes = 1 as "bytes",
        /// A running count of the chunks that were given up to the disk limit.
        ChunksSoFar = 2 as "chunks_so_far",
    }
}

/// One chunk's `jdk.ThreadCPULoad` events. What they mean depends on the chunks before.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct ChunkLoads {
    pub jvm: JvmId,
    pub range: TimeRange,
    pub period: Option<Nanos>,
    pub loads: Vec<Load>,
    /// None when threads' starts were not recorded.
    pub starts: Option<Vec<(ThreadId, Timestamp)>>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(crate) struct Load {
    pub time: Timestamp,
    pub thread: ThreadId,
    pub is_carrier: bool,
    /// Of all the JVM's processors, since the last time that the JVM looked at the thread.
    pub share: f64,
}

impl Accounts {
    pub fn is_empty(&self) -> bool {
        self.cpu_use.is_empty() && self.loads.is_empty() && self.losses.is_empty()
    }

    pub(crate) fn renumber(&mut self, threads: &[ThreadId]) {
        let renumber = |thread: &mut ThreadId| *thread = threads[crate::Id::index(*thread)];
        for chunk in &mut self.loads {
            chunk.loads.iter_mut().for_each(|load| renumber(&mut load.thread));
            chunk.starts.iter_mut().flatten().for_each(|(thread, _)| renumber(thread));
        }
        self.losses.iter_mut().flat_map(|loss| &mut loss.thread).for_each(renumber);
    }

    pub(crate) fn append(&mut self, part: Self) {
        self.loads.extend(part.loads);
        self.losses.extend(part.losses);
    }

    pub(crate) fn jvms(&mut self) -> impl Iterator<Item = &mut JvmId> {
        let loads = self.loads.iter_mut().map(|chunk| &mut chunk.jvm);
        loads.chain(self.losses.iter_mut().map(|loss| &mut loss.jvm))
    }
}
