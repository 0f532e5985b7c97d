//! Whether a JVM has ever had a virtual thread. Thread dumps leave them out, and may show no sign of them.

use std::borrow::Cow;

use jetlag_jfr::{Chunk, Record};

use super::event_types::EventType as E;
use super::facts::Recorder;
use super::lineage::Context;
use super::runtime::start;
use super::survey::Survey;
use crate::profile::Profile;
use crate::runtime::{Counter, Reading};
use crate::time::{Nanos, Timestamp};

impl Counter {
    /// It reads 1 once the JVM has had a virtual thread, and 0 while it is known to have had none.
    pub const VIRTUAL_THREADS: Self = Self(Cow::Borrowed("virtual_threads.used"));
}

/// The JDK's scheduler keeps a carrier for this long after its last virtual thread ran.
pub const CARRIER_KEEP_ALIVE: Nanos = Nanos::SECOND.times(30);

pub(super) fn import(chunk: &Chunk, survey: &Survey, context: &Context, profile: &mut Profile) {
    let known = match context.recorder {
        Recorder::Agent => by_the_agent(survey),
        Recorder::Jvm => by_the_threads(chunk, survey),
        _ => None,
    };
    if let Some((time, is_used)) = known {
        let reading = Reading { jvm: context.jvm, time, value: f64::from(is_used) };
        profile.runtime.counters.entry(Counter::VIRTUAL_THREADS).or_default().push(reading);
    }
}

pub(super) fn is_carrier(thread: &Record) -> bool {
    thread.get("group").get("name").text().as_deref() == Some("CarrierThreads")
}

fn by_the_agent(survey: &Survey) -> Option<(Timestamp, bool)> {
    let event = survey.events(E::AgentSampling).last()?;
    Some((start(event)?, event.get("virtualThreads").text()? == "used"))
}

/// A chunk of the JDK's names every platform thread that lived during it.
fn by_the_threads(chunk: &Chunk, survey: &Survey) -> Option<(Timestamp, bool)> {
    // Without this event type, the JVM is too old to have them.
    let described = |name: &'static str| chunk.metadata().types().find(|(_, each)| each.name == name);
    described("jdk.VirtualThreadPinned")?;
    let mut threads = chunk.constants(described("java.lang.Thread")?.0);
    let is_used = threads.any(|thread| thread.get("virtual").is_true() || is_carrier(&thread));
    let started =
        survey.events(E::JvmInformation).first().and_then(|event| event.get("jvmStartTime").unix_nanos());
    let sees_every_carrier =
        started.is_some_and(|started| survey.stated.start.since(Timestamp(started)) < CARRIER_KEEP_ALIVE);
    (is_used || sees_every_carrier).then_some((survey.stated.end.minus(Nanos(1)), is_used))
}
