//! What is known of each JVM.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::time::{TimeRange, Timestamp};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Jvm {
    /// Its Pod or its service, when it comes from a store.
    #[serde(skip)]
    pub target: Option<String>,
    /// The time that was recorded, in order and without overlaps.
    pub recorded: Vec<TimeRange>,
    pub recorders: BTreeSet<String>,
    pub facts: JvmFacts,
}

impl Jvm {
    pub fn range(&self) -> TimeRange {
        self.recorded.iter().copied().reduce(TimeRange::hull).unwrap_or_default()
    }

    /// Adds what another recording knows of the same JVM.
    pub fn absorb(&mut self, other: Self) {
        self.recorded = TimeRange::union(self.recorded.drain(..).chain(other.recorded));
        self.recorders.extend(other.recorders);
        self.facts.complete(other.facts);
    }
}

/// Nothing here can hold a secret: see [`crate::import`].
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct JvmFacts {
    pub name: Option<String>,
    pub version: Option<String>,
    pub pid: Option<u64>,
    pub started: Option<Timestamp>,
    /// The main class, module or jar, without the program's arguments.
    pub main: Option<String>,
    pub options: Option<Vec<String>>,
    pub os: Option<String>,
    pub hardware_threads: Option<u64>,
    pub collectors: Option<Vec<String>>,
    pub max_heap_bytes: Option<u64>,
    pub container_processors: Option<u64>,
    pub parallel_gc_threads: Option<u64>,
    /// Whether `DebugNonSafepoints` is on, where the flag's event says that the user set it.
    pub debug_flag: Option<bool>,
    pub agent: Option<AgentFacts>,
}

pub fn is_openj9(jvm_name: &str) -> bool {
    jvm_name.contains("J9")
}

/// How our agent sampled.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct AgentFacts {
    /// `perf_event` or `timer`.
    pub cpu_engine: String,
    pub has_debug_information_from_start: bool,
    pub stack_depth: u64,
}

impl JvmFacts {
    /// What follows `prefix` in the last option that has it, which is the one that the JVM obeys.
    pub fn option(&self, prefix: &str) -> Option<&str> {
        self.options.iter().flatten().rev().find_map(|option| option.strip_prefix(prefix))
    }

    /// Takes from `other` what `self` does not know.
    pub(crate) fn complete(&mut self, other: Self) {
        let known = std::mem::take(self);
        *self = Self {
            name: known.name.or(other.name),
            version: known.version.or(other.version),
            pid: known.pid.or(other.pid),
            started: known.started.or(other.started),
            main: known.main.or(other.main),
            options: known.options.or(other.options),
            os: known.os.or(other.os),
            hardware_threads: known.hardware_threads.or(other.hardware_threads),
            collectors: known.collectors.or(other.collectors),
            max_heap_bytes: known.max_heap_bytes.or(other.max_heap_bytes),
            container_processors: known.container_processors.or(other.container_processors),
            parallel_gc_threads: known.parallel_gc_threads.or(other.parallel_gc_threads),
            debug_flag: known.debug_flag.or(other.debug_flag),
            agent: known.agent.or(other.agent),
        };
    }
}
