//! Collections, their pauses and their causes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashMap;
use jetlag_profile::{Collection, Counter, JvmId, Profile, Query, TimeRange};

use crate::base::{Analyzer, Buckets, Needs, View, evidence};
use crate::format;
use crate::request::{ListOptions, RequestError, Selection};
use crate::views::{Evidence, EvidenceStatus, Gc, GcCause, GcEvent, JvmWork, PausePercentiles};

const SUMMED: &str = "Over a range this wide, only the longest of neighbouring collections are listed, and percentiles \
                      may be 3% high. Counts and totals are exact.";

pub const GC: View<ListOptions, Gc> = View {
    name: "gc",
    compute: gc,
    needs: |_, _| Needs::totals(Query { runtime: true, ..Query::default() }),
};

pub fn gc(analyzer: &Analyzer, selection: &Selection, options: &ListOptions) -> Result<Gc, RequestError> {
    let (profile, range) = (analyzer.profile(), analyzer.range(selection)?);
    let effective = range.held_to(profile.range());
    let collections: Vec<&Collection> =
        profile.runtime.collections.iter().filter(|each| range.contains(each.time)).collect();
    let total_pause_ns = collections.iter().map(|each| each.total_pause.0).fold(0, u64::saturating_add);
    let recorded =
        profile.jvms.iter().map(|jvm| effective.covered_by(&jvm.recorded).0).fold(0, u64::saturating_add);
    Ok(Gc {
        from: effective.start,
        to: effective.end,
        collections: collections.iter().map(|each| each.count).sum(),
        total_pause_ns,
        pause_share: format::share(total_pause_ns, recorded).min(1.0),
        pauses: percentiles(profile, &collections),
        causes: causes(&collections),
        events: thinned(&collections, effective, options.limit.unwrap_or(usize::MAX))
            .into_iter()
            .map(event)
            .collect(),
        other_work: other_work(profile, range),
        metaspace_bytes: readings(profile, &Counter::METASPACE_USED, range)
            .map(|bytes| bytes as u64)
            .filter(|bytes| *bytes > 0)
            .max(),
        notes: Vec::from_iter(collections.iter().any(|each| each.count > 1).then(|| SUMMED.to_owned())),
        evidence: collections.is_empty().then(|| why_empty(profile, range)),
    })
}

fn readings(profile: &Profile, counter: &Counter, range: TimeRange) -> impl Iterator<Item = f64> {
    profile
        .runtime
        .readings(counter)
        .iter()
        .filter(move |reading| range.contains(reading.time))
        .map(|reading| reading.value)
}

fn other_work(profile: &Profile, range: TimeRange) -> Vec<JvmWork> {
    let sorts = [
        (
            "Allocation stalls",
            None,
            Counter::ALLOCATION_STALL_TIME,
            "Threads waited for the collector to make room.",
        ),
        (
            "Safepoints",
            Some(Counter::SAFEPOINTS),
            Counter::SAFEPOINT_TIME,
            "All threads stood still, for GC pauses or anything else.",
        ),
        (
            "Class loading",
            Some(Counter::LOADED_CLASSES),
            Counter::CLASS_LOADING_TIME,
            "Threads loaded, linked and initialised classes.",
        ),
        (
            "Compilation",
            Some(Counter::COMPILATIONS),
            Counter::COMPILATION_TIME,
            "The compilers ran beside the application.",
        ),
    ];
    let sum = |counter: &Counter| readings(profile, counter, range).sum::<f64>() as u64;
    let recorded = sorts.into_iter().filter(|(_, _, time, _)| !profile.runtime.readings(time).is_empty());
    let work = recorded.map(|(name, count, time, meaning)| JvmWork {
        name: name.to_owned(),
        count: count.as_ref().map(sum),
        total_ns: sum(&time),
        meaning: meaning.to_owned(),
    });
    work.collect()
}

fn why_empty(profile: &Profile, range: TimeRange) -> Evidence {
    evidence::outside_recording(profile, range).unwrap_or_else(|| {
        if !profile.runtime.records_collections {
            return evidence::not_recorded("garbage collections");
        }
        let next_check =
            "GC is not the cause of a problem in this range. Widen it to see earlier or later collections.";
        evidence::evidence(
            EvidenceStatus::NoSamplesInRange,
            "Collections were recorded, and none began in this range.",
            next_check,
        )
    })
}

fn percentiles(profile: &Profile, collections: &[&Collection]) -> Option<PausePercentiles> {
    let mut phases: HashMap<(JvmId, u64), Vec<(u64, u64)>> = HashMap::new();
    for pause in &profile.runtime.pauses {
        phases.entry((pause.jvm, pause.gc_id)).or_default().push((pause.duration.0, pause.count));
    }
    // Each duration, and how many pauses it stands for.
    let mut pauses: Vec<(u64, u64)> = Vec::new();
    for collection in collections {
        // Without events for its phases, only a collection's longest pause is known.
        pauses.extend(
            phases
                .remove(&(collection.jvm, collection.gc_id))
                .unwrap_or(vec![(collection.longest_pause.0, 1)]),
        );
    }
    pauses.sort_unstable();
    let mut count = 0;
    for (_, rank) in &mut pauses {
        count += *rank;
        *rank = count;
    }
    let (max_ns, _) = *pauses.last()?;
    let nearest_rank =
        |percent: u64| pauses[pauses.partition_point(|(_, rank)| *rank < (count * percent).div_ceil(100))].0;
    Some(PausePercentiles {
        count,
        p50_ns: nearest_rank(50),
        p90_ns: nearest_rank(90),
        p99_ns: nearest_rank(99),
        max_ns,
    })
}

fn causes(collections: &[&Collection]) -> Vec<GcCause> {
    let mut groups: BTreeMap<(&str, &str), Vec<&Collection>> = BTreeMap::new();
    collections.iter().for_each(|each| groups.entry((&each.collector, &each.cause)).or_default().push(each));
    let causes = groups.into_iter().map(|((collector, cause), members)| GcCause {
        collector: collector.to_owned(),
        cause: cause.to_owned(),
        collections: members.iter().map(|each| each.count).sum(),
        total_pause_ns: members.iter().map(|each| each.total_pause.0).fold(0, u64::saturating_add),
        longest_pause_ns: members.iter().map(|each| each.longest_pause.0).max().unwrap_or(0),
    });
    let mut causes: Vec<GcCause> = causes.collect();
    causes.sort_by_key(|cause| Reverse(cause.total_pause_ns));
    causes
}

fn thinned<'a>(collections: &[&'a Collection], range: TimeRange, limit: usize) -> Vec<&'a Collection> {
    if collections.len() <= limit {
        return collections.to_vec();
    }
    let buckets = Buckets::new(range, limit);
    let stretches = collections.chunk_by(|one, next| buckets.of(one.time) == buckets.of(next.time));
    stretches
        .filter_map(|stretch| stretch.iter().copied().max_by_key(|each| own_pause(each)))
        .take(limit)
        .collect()
}

/// Of one that stands for many, only the longest pause is its own.
fn own_pause(collection: &Collection) -> u64 {
    if collection.count > 1 { collection.longest_pause.0 } else { collection.total_pause.0 }
}

fn event(collection: &Collection) -> GcEvent {
    GcEvent {
        time: collection.time,
        collector: collection.collector.clone(),
        cause: collection.cause.clone(),
        duration_ns: collection.duration.0,
        pause_ns: own_pause(collection),
        longest_pause_ns: collection.longest_pause.0,
        heap_before_bytes: collection.heap_before_bytes,
        heap_after_bytes: collection.heap_after_bytes,
    }
}
