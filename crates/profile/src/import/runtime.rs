//! Collections, counters and thread dumps.

pub(super) mod last_resort;

use hashbrown::HashMap;
use jetlag_jfr::Record;

use super::event_types::EventType as E;
use super::lineage::Context;
use super::survey::Survey;
use crate::ids::JvmId;
use crate::profile::Profile;
use crate::query::Query;
use crate::runtime::{
    Collection, Counter, HeapAtCollection, JvmEnd, Pause, Reading, ReportedDeadlock, Runtime, ThreadDump,
};
use crate::time::{Nanos, Timestamp};

pub(super) fn import(survey: &Survey, context: &Context, query: &Query, profile: &mut Profile) {
    let jvm = context.jvm;
    profile.runtime.records_collections =
        context.settings.was_enabled(E::GarbageCollection) || !survey.events(E::GarbageCollection).is_empty();
    if profile.runtime.records_collections {
        profile.jdk_runtime.push((jvm, survey.stated));
    }
    if query.runtime {
        let runtime = &mut profile.runtime;
        runtime
            .collections
            .extend(survey.events(E::GarbageCollection).iter().filter_map(|event| collection(event, jvm)));
        runtime.pauses.extend(survey.events(E::GcPhasePause).iter().filter_map(|event| pause(event, jvm)));
        counters(survey, jvm, runtime);
        count_errors(survey, jvm, runtime);
        last_resort::note(runtime);
        for event in survey.events(E::JvmEnd) {
            let exit_status = event.get("exitStatus").unsigned().and_then(|status| status.try_into().ok());
            start(event)
                .inspect(|&time| runtime.note_end(jvm, JvmEnd { time, exit_status, is_oom_kill: false }));
        }
    }
    if query.dumps {
        profile.dumps.extend(survey.events(E::ThreadDump).iter().filter_map(|event| {
            Some(ThreadDump { jvm, time: start(event)?, text: event.get("result").text()?.into_owned() })
        }));
        let reported = survey.events(E::DatadogDeadlockedThread).iter();
        profile.reported_deadlocks.extend(reported.filter_map(|event| reported_deadlock(event, jvm)));
    }
}

/// A collection and its heap summaries may lie in different chunks. Summaries whose collection is not here stay.
pub(super) fn attach_heap_readings(runtime: &mut Runtime) {
    let mut collections: HashMap<(JvmId, u64), &mut Collection> =
        runtime.collections.iter_mut().map(|each| ((each.jvm, each.gc_id), each)).collect();
    runtime.unattached_heaps.retain(|heap| {
        let Some(collection) = collections.get_mut(&(heap.jvm, heap.gc_id)) else { return true };
        let place =
            if heap.is_after { &mut collection.heap_after_bytes } else { &mut collection.heap_before_bytes };
        *place = Some(heap.used_bytes);
        false
    });
}

fn counters(survey: &Survey, jvm: JvmId, runtime: &mut Runtime) {
    let mut add = |counter: Counter, event: &Record, value: Option<f64>| {
        if let Some((time, value)) = start(event).zip(value.filter(|value| *value >= 0.0)) {
            runtime.counters.entry(counter).or_default().push(Reading { jvm, time, value });
        }
    };
    // The JDK's first reading has no earlier one to differ from, and is all zeros.
    for event in survey.events(E::CpuLoad).iter().filter(|event| {
        event.get("machineTotal").float() != Some(0.0) || event.get("jvmUser").float() != Some(0.0)
    }) {
        let (user, system) = (event.get("jvmUser").float(), event.get("jvmSystem").float());
        add(Counter::JVM_CPU, event, user.zip(system).map(|(user, system)| (user + system).min(1.0)));
        add(Counter::MACHINE_CPU, event, event.get("machineTotal").float().map(|share| share.min(1.0)));
    }
    for event in survey.events(E::OutOfMemory) {
        add(Counter::out_of_memory(&text(event, "resource")), event, Some(1.0));
    }
    for event in survey.events(E::ExceptionStatistics) {
        add(Counter::THROWABLES, event, event.get("throwables").float());
    }
    for event in survey.events(E::ContainerCpuThrottling) {
        add(Counter::CPU_PERIODS, event, event.get("cpuElapsedSlices").float());
        add(Counter::CPU_THROTTLED_PERIODS, event, event.get("cpuThrottledSlices").float());
    }
    for event in survey.events(E::ContainerConfiguration) {
        let micros = |field: &str| event.get(field).float().filter(|micros| *micros > 0.0);
        let limit = micros("cpuQuota").zip(micros("cpuSlicePeriod")).map(|(quota, period)| quota / period);
        add(Counter::CPU_LIMIT, event, limit);
    }
    for event in survey.events(E::GcHeapMemoryUsage) {
        add(Counter::HEAP_USED, event, event.get("used").float());
        add(Counter::HEAP_COMMITTED, event, event.get("committed").float());
    }
    for event in survey.events(E::GcHeapSummary) {
        let (used, is_after) =
            (event.get("heapUsed"), event.get("when").text().as_deref() == Some("After GC"));
        add(Counter::HEAP_USED, event, used.float());
        add(Counter::HEAP_AFTER_GC, event, used.float().filter(|_| is_after));
        add(Counter::HEAP_COMMITTED, event, event.get("heapSpace").get("committedSize").float());
        if let Some((gc_id, used_bytes)) = event.get("gcId").unsigned().zip(used.unsigned()) {
            runtime.unattached_heaps.push(HeapAtCollection { jvm, gc_id, is_after, used_bytes });
        }
    }
}

/// They are counted up to each reading of [`Counter::THROWABLES`], so that the two can be subtracted.
fn count_errors(survey: &Survey, jvm: JvmId, runtime: &mut Runtime) {
    let times = |event_type: E| survey.events(event_type).iter().filter_map(start);
    let Some(last) = times(E::ErrorThrow).max() else { return };
    let mut ends = Vec::from_iter(times(E::ExceptionStatistics).chain([last]));
    ends.sort_unstable();
    let mut readings = Vec::from_iter(ends.into_iter().map(|time| Reading { jvm, time, value: 0.0 }));
    for time in times(E::ErrorThrow) {
        let position = readings.partition_point(|reading| reading.time < time);
        readings[position].value += 1.0;
    }
    readings.retain(|reading| reading.value > 0.0);
    runtime.counters.insert(Counter::NEW_ERRORS, readings);
}

pub(super) fn pause(event: &Record, jvm: JvmId) -> Option<Pause> {
    Some(Pause {
        jvm,
        gc_id: event.get("gcId").unsigned()?,
        time: start(event)?,
        duration: nanos(event, "duration")?,
        count: 1,
    })
}

pub(super) fn collection(event: &Record, jvm: JvmId) -> Option<Collection> {
    let duration = nanos(event, "duration").unwrap_or_default();
    Some(Collection {
        jvm,
        gc_id: event.get("gcId").unsigned().unwrap_or(0),
        time: start(event)?,
        duration,
        collector: text(event, "name"),
        cause: text(event, "cause"),
        total_pause: nanos(event, "sumOfPauses").unwrap_or(duration),
        longest_pause: nanos(event, "longestPause").unwrap_or(duration),
        heap_before_bytes: None,
        heap_after_bytes: None,
        count: 1,
    })
}

fn reported_deadlock(event: &Record, jvm: JvmId) -> Option<ReportedDeadlock> {
    Some(ReportedDeadlock {
        jvm,
        time: start(event)?,
        report_id: event.get("id").unsigned()?,
        thread_id: event.get("threadId").unsigned()?,
        thread_name: text(event, "threadName"),
        lock: text(event, "lockName"),
        owner_id: event.get("lockOwnerThreadId").unsigned()?,
        owner_name: text(event, "lockOwnerThreadName"),
        waiting_frame: event.get("waitingFrame").text().map(Into::into),
    })
}

pub(super) fn start(event: &Record) -> Option<Timestamp> {
    event.interval().map(|(start, _)| Timestamp(start))
}

fn nanos(event: &Record, field: &str) -> Option<Nanos> {
    event.get(field).nanos()?.try_into().ok().map(Nanos)
}

fn text(event: &Record, field: &str) -> String {
    event.get(field).text().unwrap_or("[unknown]".into()).into_owned()
}
