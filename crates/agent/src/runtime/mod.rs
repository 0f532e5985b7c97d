//! What the JVM does beside running the program: collections, safepoints, class loading and compilation.
//!
//! All of it is read from the JVM's own memory, without calling it.

pub mod collections;
mod collector;
mod counters;
mod facts;
mod heap_use;
mod machine;
pub mod pauses;

use self::collections::Collections;
pub use self::collector::Collector;
use self::counters::Counters;
use self::facts::Facts;
use self::heap_use::HeapUse;
use self::machine::Machine;
use self::pauses::Pause;
use crate::control::Agent;
use crate::jvm::exports::VmStructs;
use crate::output::Recorder;
use crate::system::clocks::{self, Nanos};
use crate::system::guarded::Guarded;

/// No event tells of the end of a concurrent collection, so it is looked for this often.
const CYCLE_POLL: Nanos = Nanos::millis(4);

/// Where the JVM's figures are.
pub struct Gauges {
    pub collector: Collector,
    pub facts: Facts,
    pub sees_pauses: bool,
    counters: Counters,
    heap: HeapUse,
}

impl Gauges {
    pub fn find(exports: &VmStructs, memory: Guarded, processors: Option<i32>, sees_pauses: bool) -> Self {
        let (collector, counters) = (Collector::of(exports), Counters::find(exports, memory));
        let (facts, heap) =
            (Facts::read(exports, memory, &counters, processors), HeapUse::find(exports, memory, collector));
        Self { collector, facts, sees_pauses, counters, heap }
    }

    fn heap_used(&self) -> Option<u64> {
        self.heap.bytes().or_else(|| self.counters.heap_used())
    }
}

/// In the order of [`Self::NAMES`].
pub struct Reading(pub [Option<u64>; 16]);

impl Reading {
    /// The first nine are amounts since the reading before, and the rest are levels.
    #[rustfmt::skip]
    pub const NAMES: [&str; 16] = [
        "jvmCpuTime", "machineCpuTime", "safepoints", "safepointTime", "loadedClasses", "classLoadingTime",
        "compilations", "compilationTime", "allocationStallTime",
        "heapUsed", "heapCommitted", "metaspaceUsed", "metaspaceCommitted",
        "cpuElapsedSlices", "cpuThrottledSlices", "cpuLimitMillicores",
    ];
}

pub struct Runtime {
    agent: &'static Agent,
    machine: Machine,
    collections: Collections,
    next_id: i64,
    stalled: Nanos,
    /// The running totals at the last reading.
    totals: [Option<u64>; 9],
}

impl Runtime {
    pub fn new(agent: &'static Agent) -> Self {
        let machine = Machine::find();
        let collections = Collections::new(agent.gauges.collector, pauses::counts(agent));
        // The JVM's own numbers cannot be read. Ours lie above those, and above those of an earlier session.
        let next_id = (1 << 32) + clocks::now().0 / 1000;
        let mut runtime =
            Self { agent, machine, collections, next_id, stalled: Nanos::ZERO, totals: [None; _] };
        runtime.totals = runtime.totals();
        runtime
    }

    pub fn add(&mut self, pause: Pause, recorder: &mut Recorder) {
        self.collections.add(pause);
        self.write_collections(recorder);
    }

    pub fn add_stall(&mut self, time: Nanos) {
        self.stalled = self.stalled + time;
    }

    /// Returns how soon to call again.
    pub fn poll(&mut self, now: Nanos, recorder: &mut Recorder) -> Nanos {
        let gauges = &self.agent.gauges;
        if !self.collections.has_open_cycle() {
            return Nanos::SECOND;
        }
        let is_ending = self.collections.poll(now, gauges.heap_used(), gauges.counters.is_collecting());
        self.write_collections(recorder);
        if is_ending { CYCLE_POLL } else { Nanos::SECOND }
    }

    pub fn flush(&mut self, now: Nanos, is_last: bool, recorder: &mut Recorder) {
        if is_last {
            self.collections.abandon_cycles();
            self.write_collections(recorder);
        }
        let (gauges, totals) = (&self.agent.gauges, self.totals());
        let amounts = totals.into_iter().zip(std::mem::replace(&mut self.totals, totals));
        let metaspace = |name: &str| gauges.counters.number(&format!("sun.gc.metaspace.{name}"));
        let mut values = amounts
            .map(|(total, earlier)| Some(total?.saturating_sub(earlier?)))
            .chain([
                gauges.heap_used(),
                gauges.counters.heap_committed(),
                metaspace("used"),
                metaspace("capacity"),
            ])
            .chain(self.machine.cpu_limit());
        recorder.readings(now - Nanos(1), Reading(std::array::from_fn(|_| values.next().flatten())));
    }

    fn totals(&self) -> [Option<u64>; 9] {
        let (counters, is_concurrent) =
            (&self.agent.gauges.counters, self.agent.gauges.collector.is_concurrent());
        let sum = |names: &[&str]| names.iter().map(|name| counters.number(name)).sum();
        [
            Some(clocks::process_cpu_time().0 as u64),
            machine::busy_nanos(),
            sum(&["sun.rt.safepoints"]),
            sum(&["sun.rt.safepointSyncTime", "sun.rt.safepointTime"]),
            sum(&["java.cls.loadedClasses", "java.cls.sharedLoadedClasses"]),
            sum(&["sun.cls.time"]),
            sum(&["sun.ci.totalCompiles"]),
            sum(&["java.ci.totalTime"]),
            is_concurrent.then_some(self.stalled.0 as u64),
        ]
    }

    fn write_collections(&mut self, recorder: &mut Recorder) {
        for collection in self.collections.ended.drain(..) {
            recorder.collection(self.next_id, &collection);
            self.next_id += 1;
        }
    }
}
