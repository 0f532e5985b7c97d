//! What is known of each JVM.

use std::collections::BTreeSet;

use crate::time::{TimeRange, Timestamp};

#[derive(Clone, Debug, Default)]
pub struct Jvm {
    /// The time that was recorded, in order and without overlaps.
    pub recorded: Vec<TimeRange>,
    pub recorders: BTreeSet<String>,
    pub facts: JvmFacts,
}

impl Jvm {
    pub fn range(&self) -> TimeRange {
        self.recorded.iter().copied().reduce(TimeRange::hull).unwrap_or_default()
    }
}

/// Nothing here can hold a secret: see [`crate::import`].
#[derive(Clone, Debug, Default)]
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
}

impl JvmFacts {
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
        };
    }
}
