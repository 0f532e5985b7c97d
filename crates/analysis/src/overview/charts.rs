//! Figures over time, in as many buckets as a chart has room for.

use std::collections::BTreeMap;

use jetlag_profile::{Counter, JvmId, Query, Reading, Track};

use crate::base::{Analyzer, Buckets, Needs, Selected, View, spread};
use crate::request::{ChartOptions, RequestError, Selection};
use crate::views::{Activity, Overview};

pub const ACTIVITY: View<ChartOptions, Activity> = View {
    name: "activity",
    compute: activity,
    needs: |selection, options| {
        Needs::chart(Query::kinds(&[selection.kind]), selection, options.bucket_count())
    },
};

pub fn activity(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &ChartOptions,
) -> Result<Activity, RequestError> {
    let selected = Selected::new(analyzer, Track::Kind(selection.kind), selection)?;
    let range = selected.effective_range();
    let buckets = Buckets::new(range, options.bucket_count());
    let mut weights = vec![0u64; buckets.count];
    selected.for_each(|row| {
        spread(row, &mut weights, |time| buckets.of(time), |bucket| buckets.start_of(bucket))
    });
    Ok(Activity { kind: selection.kind, unit: selected.unit, from: range.start, to: range.end, weights })
}

pub const OVERVIEW: View<ChartOptions, Overview> = View {
    name: "overview",
    compute: overview,
    needs: |selection, options| {
        Needs::chart(Query { runtime: true, ..Query::default() }, selection, options.bucket_count())
    },
};

pub fn overview(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &ChartOptions,
) -> Result<Overview, RequestError> {
    let (runtime, range) = (&analyzer.profile().runtime, analyzer.range(selection)?);
    let effective = range.held_to(analyzer.profile().range());
    let buckets = Buckets::new(effective, options.bucket_count());
    let series = |counter: Counter, within_jvm: Combine, across_jvms: Combine| {
        let readings = runtime.readings(&counter).iter().filter(|reading| range.contains(reading.time));
        bucketed(readings.copied(), &buckets, within_jvm, across_jvms)
    };
    let collections = runtime.collections.iter().filter(|collection| range.contains(collection.time));
    let pauses =
        collections.map(|each| Reading { jvm: each.jvm, time: each.time, value: each.total_pause.0 as f64 });
    Ok(Overview {
        from: effective.start,
        to: effective.end,
        jvm_cpu: series(Counter::JVM_CPU, mean, mean),
        machine_cpu: series(Counter::MACHINE_CPU, mean, mean),
        cpu_throttled: series(Counter::CONTAINER_THROTTLING, mean, highest),
        heap_used_bytes: series(Counter::HEAP_USED, highest, sum),
        heap_after_gc_bytes: series(Counter::HEAP_AFTER_GC, highest, sum),
        heap_committed_bytes: series(Counter::HEAP_COMMITTED, highest, sum),
        gc_pause_ns: bucketed(pauses, &buckets, sum, sum),
    })
}

type Combine = fn(&[f64]) -> f64;

fn sum(values: &[f64]) -> f64 {
    values.iter().sum()
}

fn mean(values: &[f64]) -> f64 {
    sum(values) / values.len() as f64
}

fn highest(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

fn bucketed(
    readings: impl Iterator<Item = Reading>,
    buckets: &Buckets,
    within_jvm: Combine,
    across_jvms: Combine,
) -> Vec<Option<f64>> {
    let mut cells: BTreeMap<(usize, JvmId), Vec<f64>> = BTreeMap::new();
    readings.for_each(|reading| {
        cells.entry((buckets.of(reading.time), reading.jvm)).or_default().push(reading.value)
    });
    let mut by_bucket: Vec<Vec<f64>> = vec![Vec::new(); if cells.is_empty() { 0 } else { buckets.count }];
    cells.iter().for_each(|((bucket, _), values)| by_bucket[*bucket].push(within_jvm(values)));
    by_bucket.iter().map(|values| (!values.is_empty()).then(|| across_jvms(values))).collect()
}
