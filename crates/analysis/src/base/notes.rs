//! What a view's numbers mean, and what they miss.

use std::collections::BTreeSet;

use jetlag_profile::{Counter, Id, JvmId, Kind, Marker, Profile, Source, SourceType, is_openj9};

use super::{Selected, depth_remedy, sees_every_wait};
use crate::base::evidence::RECORD_WITH_AGENT;
use crate::format;
use crate::views::{Scope, Unit};

pub(crate) fn for_sources(selected: &Selected, kind: Kind) -> Vec<String> {
    let sources: Vec<&Source> = selected.sources().collect();
    if sources.is_empty() {
        return Vec::new();
    }
    let mut notes = Vec::from_iter(without_period(selected));
    notes.extend(kind.info().note.map(str::to_owned));
    let types: BTreeSet<SourceType> = sources.iter().map(|source| source.source_type).collect();
    notes.extend(types.iter().filter_map(|source_type| caveat(*source_type, kind)).map(str::to_owned));
    if types.contains(&SourceType::ExecutionSample) {
        notes.push(format!(
            "The JDK's sampler sees Java code only, and silently drops stacks that it cannot walk. \
             Native code, GC and some intrinsics are missing: {RECORD_WITH_AGENT} has them."
        ));
    }
    let is_assumed = |source: &&Source| {
        let name = selected.profile.jvms[source.jvm.index()].facts.name.as_deref();
        source.source_type == SourceType::ExecutionSample && name.is_some_and(is_openj9)
    };
    if sources.iter().any(is_assumed) {
        notes.push("Where OpenJ9 states no sampling period, each sample is taken to weigh 10 ms.".to_owned());
    }
    if selected.unit == Unit::Samples {
        notes.push(
            "The recording does not give the sampling period as a time, so these are counts of samples."
                .to_owned(),
        );
    }
    if types.iter().any(|source_type| source_type.is_timed()) {
        notes.push(match sources.iter().filter_map(|source| source.threshold).max() {
            Some(threshold) if threshold.0 > 0 => format!(
                "This is a lower bound: waits under {} have no event, nor has a wait that had not ended.",
                format::duration(threshold.0)
            ),
            Some(_) => "This is a lower bound: a wait that had not ended has no event.".to_owned(),
            None => {
                "This is a lower bound: short waits may have no event, nor has a wait that had not ended."
                    .to_owned()
            }
        });
    }
    notes.extend(unseen_virtual_waits(selected, kind).map(str::to_owned));
    if sources.iter().any(|source| source.is_throttled) {
        notes.push(
            "The JVM dropped these events above a set rate. Record with `throttle=off` to keep all."
                .to_owned(),
        );
    }
    let sum =
        |amount: fn(&Source) -> u64| sources.iter().map(|source| amount(source)).fold(0, u64::saturating_add);
    if let lost @ 1.. = sum(|source| source.lost_samples) {
        notes.push(format!(
            "The JVM lost {} more samples in these chunks, which are not counted.",
            format::count(lost)
        ));
    }
    if let excluded @ 1.. = sum(|source| source.excluded_weight) {
        notes.push(format!(
            "About {} are left out: the JVM charged what threads had allocated before the recording to their first samples.",
            format::bytes(excluded)
        ));
    }
    notes
}

const LEFT_OUT: &str = "Left out for lack of a sampling period:";

fn without_period(selected: &Selected) -> Option<String> {
    let (samples, jvms) = selected.without_period();
    let (profile, first) = (selected.profile, *jvms.first()?);
    let pid = || Some(format!("pid {}", profile.jvms[first.index()].facts.pid?));
    let name = profile
        .target_of(first)
        .or_else(pid)
        .map(|name| format!(" ({name}{})", if jvms.len() > 1 { ", …" } else { "" }));
    Some(format!(
        "{LEFT_OUT} {} of {}{}. Select only those, to see them as counts.",
        format::counted(samples, "sample"),
        format::counted(jvms.len() as u64, "JVM"),
        name.unwrap_or_default()
    ))
}

impl Scope {
    /// The note on samples that are not in `total` because their time is unknown.
    pub fn left_out(&self) -> Option<&String> {
        self.notes.iter().find(|note| note.starts_with(LEFT_OUT))
    }
}

/// For the stacks that start with `marker`, which weigh `share` of the whole.
pub(crate) fn for_marker(selected: &Selected, marker: Marker, share: f64) -> String {
    let share = format::percent(share);
    match marker {
        Marker::Truncated => format!(
            "{share} of this is in stacks that the recorder cut short, so callers' totals are too low. {}",
            depth_remedy(selected)
        ),
        Marker::FailedWalk => format!("{share} of this is in samples whose stack the JVM failed to walk."),
        _ => format!("{share} of this is in events without a stack."),
    }
}

/// What this kind misses of the selected JVMs' virtual threads.
pub(crate) fn unseen_virtual_waits(selected: &Selected, kind: Kind) -> Option<&'static str> {
    let note = match kind {
        Kind::Lock => {
            "A virtual thread that parks has no event, so its waits for `java.util.concurrent` locks are missing."
        }
        Kind::Io => {
            "A virtual thread that waits for a socket leaves its carrier, so that wait may be missing."
        }
        Kind::Wall => "A virtual thread that waits has no samples, unless it holds on to its carrier.",
        _ => return None,
    };
    selected.misses_virtual_waits().then_some(note)
}

pub(crate) fn misses_virtual_waits(profile: &Profile, jvm: JvmId) -> bool {
    has_had_virtual_threads(profile, jvm) && !sees_every_wait(profile, jvm)
}

/// By the JVM's own count of them, or by an event of one.
pub(crate) fn has_had_virtual_threads(profile: &Profile, jvm: JvmId) -> bool {
    let counts = profile.runtime.readings(&Counter::VIRTUAL_THREADS);
    counts.iter().any(|reading| reading.jvm == jvm && reading.value > 0.0)
        || profile.threads.iter().any(|(_, thread)| thread.jvm == jvm && thread.is_virtual)
}

fn caveat(source_type: SourceType, kind: Kind) -> Option<&'static str> {
    Some(match source_type {
        SourceType::AsyncProfilerWall if kind == Kind::Cpu => {
            "These are wall-clock samples of runnable threads, which include time spent waiting for a CPU."
        }
        SourceType::DatadogMethodSample => {
            "Datadog's profiler samples only some threads at each tick, so times are a lower bound."
        }
        SourceType::TlabEvents => {
            "JDK 8 allocates much without a TLAB event. Where the recording has a thread's own count, that part is `[no stack]`."
        }
        SourceType::AgentExceptions => "An exception that is made without a stack trace is not here.",
        SourceType::AsyncProfilerLocks => "async-profiler may sample lock waits rather than record each.",
        _ => return None,
    })
}
