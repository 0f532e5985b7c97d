//! Our agent's collections and readings. Where the JDK's recorder has the same, its events count instead.

use jetlag_jfr::Record;

use super::context::RecordingContext;
use super::event_types::EventType as E;
use super::lineage::Context;
use super::runtime::{self, last_resort, start};
use super::survey::Survey;
use crate::ids::{Id, JvmId};
use crate::profile::Profile;
use crate::query::Query;
use crate::runtime::{Counter, HeapAtCollection, Reading, Runtime};
use crate::time::{Nanos, TimeRange, Timestamp};

/// What the JDK's recorder has too.
const SHARED: [(&str, Counter); 4] = [
    ("heapUsed", Counter::HEAP_USED),
    ("heapCommitted", Counter::HEAP_COMMITTED),
    ("cpuElapsedSlices", Counter::CPU_PERIODS),
    ("cpuThrottledSlices", Counter::CPU_THROTTLED_PERIODS),
];

const OWN: [(&str, Counter); 9] = [
    ("metaspaceUsed", Counter::METASPACE_USED),
    ("metaspaceCommitted", Counter::METASPACE_COMMITTED),
    ("safepoints", Counter::SAFEPOINTS),
    ("safepointTime", Counter::SAFEPOINT_TIME),
    ("loadedClasses", Counter::LOADED_CLASSES),
    ("classLoadingTime", Counter::CLASS_LOADING_TIME),
    ("compilations", Counter::COMPILATIONS),
    ("compilationTime", Counter::COMPILATION_TIME),
    ("allocationStallTime", Counter::ALLOCATION_STALL_TIME),
];

/// The kernel counts the machine's CPU time in hundredths of a second.
const SHORTEST_LOAD: Nanos = Nanos::MILLISECOND.times(200);

pub(super) fn import(survey: &Survey, context: &Context, query: &Query, profile: &mut Profile) {
    let Some(configuration) = survey.events(E::AgentConfiguration).first() else { return };
    profile.runtime.records_collections |= configuration.get("recordsCollections").is_true();
    if query.runtime {
        collections(survey, context.jvm, &mut profile.agent_runtime);
        readings(
            survey,
            context.jvm,
            configuration.get("hwThreads").float().unwrap_or(1.0).max(1.0),
            profile,
        );
    }
}

fn add(runtime: &mut Runtime, counter: Counter, (jvm, time): (JvmId, Timestamp), value: Option<f64>) {
    if let Some(value) = value.filter(|value| *value >= 0.0) {
        runtime.counters.entry(counter).or_default().push(Reading { jvm, time, value });
    }
}

fn collections(survey: &Survey, jvm: JvmId, runtime: &mut Runtime) {
    runtime.pauses.extend(survey.events(E::AgentPause).iter().filter_map(|event| runtime::pause(event, jvm)));
    for event in survey.events(E::AgentCollection) {
        let Some(collection) = runtime::collection(event, jvm) else { continue };
        let (gc_id, end) = (collection.gc_id, collection.time.plus(collection.duration));
        for (field, time, is_after) in [("heapBefore", collection.time, false), ("heapAfter", end, true)] {
            let Some(used_bytes) = event.get(field).unsigned() else { continue };
            runtime.unattached_heaps.push(HeapAtCollection { jvm, gc_id, is_after, used_bytes });
            add(runtime, Counter::HEAP_USED, (jvm, time), Some(used_bytes as f64));
            add(runtime, Counter::HEAP_AFTER_GC, (jvm, time), is_after.then_some(used_bytes as f64));
        }
        runtime.collections.push(collection);
    }
    last_resort::note(runtime);
    runtime::attach_heap_readings(runtime);
}

fn readings(survey: &Survey, jvm: JvmId, processors: f64, profile: &mut Profile) {
    let (mut since, mut last): (Timestamp, Option<&Record>) = (survey.stated.start, None);
    for event in survey.events(E::AgentReadings) {
        let Some(time) = start(event) else { continue };
        let (at, value) = ((jvm, time), |field: &str| event.get(field).float());
        let elapsed = time.since(std::mem::replace(&mut since, time));
        for (field, counter) in [("jvmCpuTime", Counter::JVM_CPU), ("machineCpuTime", Counter::MACHINE_CPU)] {
            let share = value(field).map(|nanos| (nanos / elapsed.0 as f64 / processors).min(1.0));
            add(&mut profile.agent_runtime, counter, at, share.filter(|_| elapsed >= SHORTEST_LOAD));
        }
        SHARED
            .into_iter()
            .for_each(|(field, counter)| add(&mut profile.agent_runtime, counter, at, value(field)));
        let limit =
            value("cpuLimitMillicores").filter(|_| last.is_none()).map(|millicores| millicores / 1000.0);
        add(&mut profile.agent_runtime, Counter::CPU_LIMIT, at, limit);
        for (field, counter) in OWN {
            // A chunk's first reading shows that the figure was recorded. After that, only news is kept.
            let usual =
                last.map(|last| if counter.is_amount() { Some(0.0) } else { last.get(field).float() });
            add(&mut profile.runtime, counter, at, value(field).filter(|value| usual != Some(Some(*value))));
        }
        last = Some(event);
    }
}

pub(super) fn find_jdk_time(profile: &Profile, contexts: &mut [RecordingContext]) {
    profile.jdk_runtime.iter().for_each(|(jvm, range)| contexts[jvm.index()].jdk_collections.push(*range));
    for context in contexts {
        context.jdk_collections = TimeRange::joined(context.jdk_collections.drain(..));
    }
}

pub(super) fn fill_other_time(profile: &mut Profile, contexts: &[RecordingContext]) {
    profile.jdk_runtime = Vec::new();
    let mut own = std::mem::take(&mut profile.agent_runtime);
    let is_alone = |jvm: JvmId, time: Timestamp| {
        !contexts[jvm.index()].jdk_collections.iter().any(|range| range.contains(time))
    };
    own.collections.retain(|each| is_alone(each.jvm, each.time));
    let kept = hashbrown::HashSet::<(JvmId, u64)>::from_iter(
        own.collections.iter().map(|each| (each.jvm, each.gc_id)),
    );
    own.pauses.retain(|each| kept.contains(&(each.jvm, each.gc_id)));
    own.counters.values_mut().for_each(|readings| readings.retain(|each| is_alone(each.jvm, each.time)));
    own.counters.retain(|_, readings| !readings.is_empty());
    if !own.counters.is_empty() || !own.collections.is_empty() {
        profile.runtime.append(own);
        profile.runtime.sort();
    }
}
