//! What a JVM did besides running threads: collections, counters and thread dumps.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ids::JvmId;
use crate::time::{Nanos, TimeRange, Timestamp};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Collection {
    pub jvm: JvmId,
    /// The JVM's own number for it.
    pub gc_id: u64,
    pub time: Timestamp,
    /// Concurrent work included.
    pub duration: Nanos,
    pub collector: String,
    pub cause: String,
    pub total_pause: Nanos,
    pub longest_pause: Nanos,
    pub heap_before_bytes: Option<u64>,
    pub heap_after_bytes: Option<u64>,
    /// Above 1, `total_pause` is that of all, and the rest describes the one with the longest pause.
    pub count: u64,
}

/// How much of the heap a collection frees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// The young generation, as far as is known.
    Young,
    /// It finds the old generation's garbage, which later collections free.
    Marking,
    /// The whole heap, but for what was allocated while it ran.
    Concurrent,
    /// The whole heap, in one pause.
    Full,
}

impl Collection {
    /// By HotSpot's names, from `gcName.hpp`.
    pub fn extent(&self) -> Extent {
        match self.collector.as_str() {
            "G1Full" | "ParallelOld" | "PSMarkSweep" | "SerialOld" => Extent::Full,
            "ConcurrentMarkSweep" | "Shenandoah" | "Z" | "ZGC Major" => Extent::Concurrent,
            "G1Old" => Extent::Marking,
            _ => Extent::Young,
        }
    }
}

/// How a JVM ended, as seen from outside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JvmEnd {
    pub time: Timestamp,
    /// As a shell gives it, with 128 added to a signal's number.
    pub exit_status: Option<i32>,
    pub is_oom_kill: bool,
}

impl JvmEnd {
    /// Success, or a stop that was asked for with SIGHUP, SIGINT or SIGTERM.
    pub fn is_ordinary_status(status: i32) -> bool {
        matches!(status, 0 | 129 | 130 | 143)
    }

    pub fn is_ordinary(&self) -> bool {
        !self.is_oom_kill && self.exit_status.is_some_and(Self::is_ordinary_status)
    }
}

/// One stop of all application threads, within a collection.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Pause {
    pub jvm: JvmId,
    pub gc_id: u64,
    pub time: Timestamp,
    pub duration: Nanos,
    /// Above 1, it is the longest of that many that were nearly as long.
    pub count: u64,
}

/// The heap's use before or after a collection.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(crate) struct HeapAtCollection {
    pub jvm: JvmId,
    pub gc_id: u64,
    pub is_after: bool,
    pub used_bytes: u64,
}

/// The name of a figure that changes over time. The set is open.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Counter(pub std::borrow::Cow<'static, str>);

impl Counter {
    /// Shares of all processors, 0 to 1.
    pub const JVM_CPU: Self = Self::named("cpu.jvm");
    pub const MACHINE_CPU: Self = Self::named("cpu.machine");
    /// Bytes.
    pub const HEAP_USED: Self = Self::named("heap.used");
    pub const HEAP_AFTER_GC: Self = Self::named("heap.after_gc");
    pub const HEAP_COMMITTED: Self = Self::named("heap.committed");
    /// Bytes, as of the last collection.
    pub const METASPACE_USED: Self = Self::named("metaspace.used");
    pub const METASPACE_COMMITTED: Self = Self::named("metaspace.committed");
    /// Amounts since the reading before, as counts or in nanoseconds.
    pub const SAFEPOINTS: Self = Self::named("safepoints.count");
    pub const SAFEPOINT_TIME: Self = Self::named("safepoints.time");
    pub const LOADED_CLASSES: Self = Self::named("class_loading.count");
    pub const CLASS_LOADING_TIME: Self = Self::named("class_loading.time");
    pub const COMPILATIONS: Self = Self::named("compilation.count");
    pub const COMPILATION_TIME: Self = Self::named("compilation.time");
    pub const ALLOCATION_STALL_TIME: Self = Self::named("allocation_stalls.time");
    /// It reads 1 when our agent has looked at all threads and locks, and 0 when it could not see some.
    pub const DEADLOCK_CHECK: Self = Self::named("deadlock_check");
    /// Bytes, without the page cache.
    pub const CONTAINER_MEMORY: Self = Self::named("container.memory.used");
    pub const CONTAINER_MEMORY_LIMIT: Self = Self::named("container.memory.limit");
    /// The share of the scheduler's periods in which the container ran out of CPU, 0 to 1.
    pub const CONTAINER_THROTTLING: Self = Self::named("container.cpu.throttled");
    /// The JDK's running count of the exceptions and errors that were created. It counts each `Error` twice.
    pub const THROWABLES: Self = Self::named("throwables");
    /// How many `Error`s were created since this counter's reading before.
    pub const NEW_ERRORS: Self = Self::named("errors.new");
    /// They read 1 at a collection that the JVM tries last, before it throws an `OutOfMemoryError`.
    pub const HEAP_LAST_RESORT: Self = Self::named("last_resort.heap");
    pub const METASPACE_LAST_RESORT: Self = Self::named("last_resort.metaspace");
    /// The parts of a [`JvmEnd`]. The first reads 1 for a kill by the kernel, and otherwise 0.
    const END: Self = Self::named("jvm.end");
    const EXIT_STATUS: Self = Self::named("jvm.exit_status");
    /// The JDK gives throttling as running counts of periods.
    pub const CPU_PERIODS: Self = Self::named("container.cpu.periods");
    pub const CPU_THROTTLED_PERIODS: Self = Self::named("container.cpu.throttled_periods");
    /// In processors.
    pub const CPU_LIMIT: Self = Self::named("container.cpu.limit");

    /// It reads 1 in each second with an `OutOfMemoryError` for `heap`, `metaspace`, `threads` or `other`.
    pub fn out_of_memory(resource: &str) -> Self {
        Self(format!("out_of_memory.{resource}").into())
    }

    /// Whether its readings add up over time.
    pub fn is_amount(&self) -> bool {
        [
            Self::NEW_ERRORS,
            Self::SAFEPOINTS,
            Self::SAFEPOINT_TIME,
            Self::LOADED_CLASSES,
            Self::CLASS_LOADING_TIME,
            Self::COMPILATIONS,
            Self::COMPILATION_TIME,
            Self::ALLOCATION_STALL_TIME,
        ]
        .contains(self)
    }

    const fn named(name: &'static str) -> Self {
        Self(std::borrow::Cow::Borrowed(name))
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Reading {
    pub jvm: JvmId,
    pub time: Timestamp,
    pub value: f64,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ThreadDump {
    pub jvm: JvmId,
    pub time: Timestamp,
    pub text: String,
}

/// One thread of a deadlock that our agent or Datadog's found.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ReportedDeadlock {
    pub jvm: JvmId,
    pub time: Timestamp,
    /// The same for all threads of one report.
    pub report_id: u64,
    pub thread_id: u64,
    pub thread_name: String,
    /// Such as `java.lang.Object@1694e95a`.
    pub lock: String,
    pub owner_id: u64,
    pub owner_name: String,
    /// Datadog's one frame, such as `com.acme.Cart.total#62`. Ours are the indented lines of a thread dump.
    pub waiting_frame: Option<String>,
}

impl ReportedDeadlock {
    /// None for Datadog's.
    pub fn dump_lines(&self) -> Option<&str> {
        self.waiting_frame.as_deref().filter(|lines| lines.starts_with('\t'))
    }
}

/// Collections and each counter's readings are in time order.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Runtime {
    /// Whether the recorder was told to record collections, so that none means none happened.
    pub records_collections: bool,
    pub collections: Vec<Collection>,
    pub pauses: Vec<Pause>,
    pub counters: BTreeMap<Counter, Vec<Reading>>,
    /// Those that an import has found no collection for.
    pub(crate) unattached_heaps: Vec<HeapAtCollection>,
}

impl Runtime {
    pub fn readings(&self, counter: &Counter) -> &[Reading] {
        self.counters.get(counter).map_or(&[], Vec::as_slice)
    }

    pub fn note_end(&mut self, jvm: JvmId, JvmEnd { time, exit_status, is_oom_kill }: JvmEnd) {
        for (counter, value) in
            [(Counter::END, Some(is_oom_kill.into())), (Counter::EXIT_STATUS, exit_status)]
        {
            let Some(value) = value.map(f64::from) else { continue };
            let readings = self.counters.entry(counter).or_default();
            readings.insert(readings.partition_point(|each| each.time <= time), Reading { jvm, time, value });
        }
    }

    pub fn end_of(&self, jvm: JvmId, range: TimeRange) -> Option<JvmEnd> {
        let last = |counter: Counter| {
            self.readings(&counter).iter().rfind(|reading| reading.jvm == jvm && range.contains(reading.time))
        };
        let (end, exit_status) =
            (last(Counter::END)?, last(Counter::EXIT_STATUS).map(|status| status.value as i32));
        Some(JvmEnd { time: end.time, exit_status, is_oom_kill: end.value > 0.0 })
    }

    pub(crate) fn sort(&mut self) {
        self.collections.sort_by_key(|collection| collection.time);
        self.counters.values_mut().for_each(|readings| readings.sort_by_key(|reading| reading.time));
    }

    pub(crate) fn append(&mut self, part: Self) {
        self.records_collections |= part.records_collections;
        self.collections.extend(part.collections);
        self.pauses.extend(part.pauses);
        self.unattached_heaps.extend(part.unattached_heaps);
        for (counter, readings) in part.counters {
            self.counters.entry(counter).or_default().extend(readings);
        }
    }

    pub(crate) fn jvms(&mut self) -> impl Iterator<Item = &mut JvmId> {
        (self.collections.iter_mut().map(|collection| &mut collection.jvm))
            .chain(self.pauses.iter_mut().map(|pause| &mut pause.jvm))
            .chain(self.unattached_heaps.iter_mut().map(|heap| &mut heap.jvm))
            .chain(self.counters.values_mut().flatten().map(|reading| &mut reading.jvm))
    }
}
