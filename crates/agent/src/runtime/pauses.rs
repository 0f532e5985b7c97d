//! What the JVM's thread notes as it stops all others for the collector, and as it lets them go.

use std::sync::Mutex;

use crate::control::{self, Agent};
use crate::lock;
use crate::sampling::notes::Note;
use crate::system::clocks::{self, Nanos};

/// The time and the heap's use at the start of the pause that is under way.
static START: Mutex<Option<(Nanos, Option<u64>)>> = Mutex::new(None);

/// Running totals.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// How many collections have begun.
    pub begun: u32,
    /// Of the young collector, the full one and the concurrent one. None without the JVM's counters.
    pub runs: [Option<u64>; 3],
    pub nanos: [Option<u64>; 2],
}

#[derive(Clone, Debug, Default)]
pub struct Pause {
    pub start: Nanos,
    pub end: Nanos,
    pub heap_before: Option<u64>,
    pub heap_after: Option<u64>,
    pub cause: Option<String>,
    /// At its end.
    pub counts: Counts,
}

pub(super) fn counts(agent: &Agent) -> Counts {
    let counter = |name| agent.gauges.counters.number(name);
    Counts {
        begun: agent.vm().collections().unwrap_or(0),
        runs: [
            "sun.gc.collector.0.invocations",
            "sun.gc.collector.1.invocations",
            "sun.gc.collector.2.invocations",
        ]
        .map(counter),
        nanos: ["sun.gc.collector.0.time", "sun.gc.collector.1.time"].map(counter),
    }
}

pub fn on_start() {
    *lock(&START) =
        control::current_session().map(|session| (clocks::now(), session.agent.gauges.heap_used()));
}

pub fn on_end() {
    let (end, start) = (clocks::now(), lock(&START).take());
    if let Some(((start, heap_before), session)) = start.zip(control::current_session()) {
        let gauges = &session.agent.gauges;
        let (heap_after, cause, counts) =
            (gauges.heap_used(), gauges.counters.cause(), counts(session.agent));
        session.send(Note::Pause(Box::new(Pause { start, end, heap_before, heap_after, cause, counts })));
    }
}
