//! What makes a thread take a CPU sample.
//!
//! Each thread starts on a timer, which is cheap. One that is seen working moves to a perf event, while those
//! last: a descriptor for each of thousands of threads could leave the program without any.

use std::sync::atomic::{AtomicU64, Ordering};

use super::registry::Thread;
use super::slots::Slots;
use crate::lock;
use crate::system::Tid;
use crate::system::clocks::Nanos;
use crate::system::triggers::{self, CpuTimer, PerfEvent};

/// A timer that is already due when it is set would fire at once, and always find the thread starting.
const SOONEST: Nanos = Nanos(20_000);

/// Until its first signal is handled, a perf event repeats its first period.
const SOONEST_PERF: Nanos = Nanos(100_000);

pub enum Trigger {
    Timer(#[expect(dead_code, reason = "it stops when it is dropped")] CpuTimer),
    Perf(#[expect(dead_code, reason = "it stops when it is dropped")] PerfEvent, &'static AtomicU64),
}

impl Trigger {
    pub fn timer(tid: Tid, number: usize, first: Nanos, interval: Nanos) -> Option<Self> {
        CpuTimer::start(tid, number, first.max(SOONEST), interval).map(Self::Timer)
    }
}

impl Drop for Trigger {
    fn drop(&mut self) {
        if let Self::Perf(_, entry) = self {
            entry.store(0, Ordering::Relaxed);
        }
    }
}

/// Makes threads that live for less than an interval count in full.
///
/// A new thread gets a random head start, so that its chance of a sample is in proportion to its work. Timers
/// fire late, though, and so threads end with more time unsampled than their head starts made up for. The next
/// thread inherits that, as if all were one long thread.
#[derive(Default)]
pub struct Phases {
    unsampled: Nanos,
}

impl Phases {
    /// A head start, and inherited time.
    pub fn next(&mut self, interval: Nanos) -> (Nanos, Nanos) {
        let inherited = self.unsampled.max(Nanos::ZERO);
        self.unsampled = self.unsampled - inherited;
        (interval.times(fastrand::f64()), inherited)
    }

    pub fn bequeath(&mut self, time: Nanos) {
        self.unsampled = self.unsampled + time;
    }
}

pub struct Engine {
    slots: &'static Slots,
    interval: Nanos,
    /// 0 where they are not allowed, or not wanted.
    perf_events: usize,
}

impl Engine {
    pub fn new(slots: &'static Slots, interval: Nanos, uses_perf: bool) -> Self {
        let is_allowed = uses_perf && PerfEvent::start(Tid::current(), Nanos::SECOND).is_some();
        Self { slots, interval, perf_events: if is_allowed { triggers::spare_descriptors() } else { 0 } }
    }

    pub fn name(&self) -> &'static str {
        if self.perf_events > 0 { "perf_event" } else { "timer" }
    }

    /// Gives a thread the trigger that suits it now.
    pub fn adapt(&self, thread: &Thread, cpu_time: Nanos, is_working: bool) {
        // A new trigger goes on where the old one stood.
        let left = (self.interval - thread.slot.unaccounted(cpu_time)).max(SOONEST_PERF).min(self.interval);
        let mut trigger = lock(&thread.trigger);
        let replacement = match *trigger {
            Some(Trigger::Timer(_))
                if is_working && self.perf_events > 0 && self.slots.descriptor_count() < self.perf_events =>
            {
                thread.slot.next_period.store(self.interval.0, Ordering::Relaxed);
                PerfEvent::start(thread.tid, left).and_then(|event| {
                    let entry = self.slots.add_descriptor(event.descriptor(), thread.number)?;
                    Some(Trigger::Perf(event, entry))
                })
            }
            Some(Trigger::Perf(..)) if !is_working => {
                Trigger::timer(thread.tid, thread.number, left, self.interval)
            }
            _ => None,
        };
        if replacement.is_some() {
            *trigger = replacement;
        }
    }
}
