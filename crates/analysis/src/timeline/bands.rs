//! CPU use and GC pauses, above the rows.

use hashbrown::{HashMap, HashSet};
use jetlag_profile::{Counter, JvmId, Nanos, Profile, Reading, TimeRange, Timestamp};

use super::columns::Columns;
use super::lanes::Event;
use crate::views::{Bands, EventSort};

const CPU_BUCKETS: usize = 1 << 17;

/// Sampled CPU time in fine buckets, so that no viewport has to read the samples of every thread.
#[derive(Default)]
pub(super) struct CpuUse {
    buckets: Columns,
    /// Busy cores, in Java threads and in the JVM's own. Empty without such samples.
    cores: [Vec<f32>; 2],
}

impl CpuUse {
    pub fn over(range: TimeRange) -> Self {
        let count = (range.duration().0 / Nanos::MILLISECOND.0) as usize;
        Self { buckets: Columns::new(range, count.clamp(1, CPU_BUCKETS)), ..Self::default() }
    }

    pub fn add(&mut self, events: &[Event], is_of_the_jvm: bool) {
        let cores = &mut self.cores[usize::from(is_of_the_jvm)];
        for event in events.iter().filter(|event| event.sort == EventSort::CpuSample && event.length > 0.0) {
            cores.resize(self.buckets.count, 0.0);
            self.buckets.spread(event.span(), |bucket, share| cores[bucket] += share);
        }
    }

    fn resampled(&self, cores: &[f32], columns: Columns) -> Vec<f32> {
        let mut values = vec![0.0; if cores.is_empty() { 0 } else { columns.count }];
        let (first, width) = (
            columns.position(self.buckets.range.start),
            columns.per_nanosecond / self.buckets.per_nanosecond,
        );
        for (bucket, busy) in cores.iter().enumerate().filter(|(_, busy)| **busy > 0.0) {
            let left = first + bucket as f64 * width;
            columns.spread_between(left, left + width, |column, share| values[column] += busy * share);
        }
        values.into_iter().map(rounded).collect()
    }
}

pub(super) fn bands(profile: &Profile, cpu_use: &CpuUse, columns: Columns) -> Bands {
    let [java_cores, jvm_cores] = cpu_use.cores.each_ref().map(|cores| cpu_use.resampled(cores, columns));
    Bands {
        jvm_load: load(profile.runtime.readings(&Counter::JVM_CPU), columns),
        machine_load: load(profile.runtime.readings(&Counter::MACHINE_CPU), columns),
        java_cores,
        jvm_cores,
        paused: paused(profile, columns),
    }
}

/// A reading describes the time since the one before it.
fn load(readings: &[Reading], columns: Columns) -> Vec<Option<f32>> {
    /// Readings further apart have a gap in the recording between them.
    const LONGEST_PERIOD: Nanos = Nanos::SECOND.times(65);
    let mut sums = vec![(0.0, 0.0); if readings.is_empty() { 0 } else { columns.count }];
    let mut previous: HashMap<JvmId, Timestamp> = HashMap::new();
    for Reading { jvm, time, value } in readings {
        let start = previous.insert(*jvm, *time).filter(|start| time.since(*start) <= LONGEST_PERIOD);
        // The JDK's settings read the load once a second.
        let start = start.unwrap_or(Timestamp(time.0.saturating_sub_unsigned(Nanos::SECOND.0)));
        columns.spread(TimeRange { start, end: *time }, |column, share| {
            let (sum, covered) = &mut sums[column];
            (*sum, *covered) = (*sum + *value as f32 * share, *covered + share);
        });
    }
    sums.into_iter().map(|(sum, covered)| (covered > 0.0).then(|| rounded(sum / covered))).collect()
}

fn paused(profile: &Profile, columns: Columns) -> Vec<f32> {
    let runtime = &profile.runtime;
    let mut shares =
        vec![
            0.0f32;
            if runtime.records_collections || !runtime.pauses.is_empty() { columns.count } else { 0 }
        ];
    // Without events for its phases, a collection is taken to pause at its start.
    let has_phases: HashSet<(JvmId, u64)> =
        runtime.pauses.iter().map(|pause| (pause.jvm, pause.gc_id)).collect();
    let whole = runtime.collections.iter().filter(|each| !has_phases.contains(&(each.jvm, each.gc_id)));
    let pauses = runtime.pauses.iter().map(|pause| (pause.time, pause.duration));
    for (start, duration) in pauses.chain(whole.map(|each| (each.time, each.total_pause))) {
        columns
            .spread(TimeRange { start, end: start.plus(duration) }, |column, share| shares[column] += share);
    }
    shares.into_iter().map(|share| rounded(share.min(1.0))).collect()
}

/// Short in JSON, and never rounded to nothing.
fn rounded(value: f32) -> f32 {
    if value > 0.0 { (value * 1000.0).round().max(1.0) / 1000.0 } else { 0.0 }
}
