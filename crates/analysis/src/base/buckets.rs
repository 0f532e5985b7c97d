//! Cuts a time range into the buckets of a chart.

use jetlag_profile::{Nanos, Sample, TimeRange, Timestamp};

use crate::request::ChartOptions;

const DEFAULT_BUCKETS: usize = 200;
const MAX_BUCKETS: usize = 10_000;

impl ChartOptions {
    pub fn bucket_count(&self) -> usize {
        self.buckets.unwrap_or(DEFAULT_BUCKETS).clamp(1, MAX_BUCKETS)
    }
}

/// Equal parts of a range.
pub(crate) struct Buckets {
    range: TimeRange,
    pub count: usize,
}

impl Buckets {
    pub fn new(range: TimeRange, count: usize) -> Self {
        Self { range, count: count.clamp(1, MAX_BUCKETS) }
    }

    /// A time outside the range goes to the nearer end.
    #[inline]
    pub fn of(&self, time: Timestamp) -> usize {
        let share = time.since(self.range.start).0 as f64 / self.range.duration().0.max(1) as f64;
        ((share * self.count as f64) as usize).min(self.count - 1)
    }

    pub fn start_of(&self, bucket: usize) -> Timestamp {
        self.range
            .start
            .plus(Nanos((u128::from(self.range.duration().0) * bucket as u128 / self.count as u128) as u64))
    }
}

/// Adds a row's weight to the buckets that its time falls in.
#[inline]
pub(crate) fn spread(
    row: &Sample,
    weights: &mut [u64],
    bucket_of: impl Fn(Timestamp) -> usize,
    start_of: impl Fn(usize) -> Timestamp,
) {
    let (first, last) = (bucket_of(row.time), bucket_of(row.span().end));
    // Each part is what the row has gained since the bucket before, so the parts add up to the whole.
    let mut before = 0;
    for (bucket, weight) in (first..).zip(&mut weights[first..=last]) {
        let until = || row.clipped(TimeRange { start: Timestamp::MIN, end: start_of(bucket + 1) });
        let so_far = if bucket == last { row.weight } else { until().map_or(0, |part| part.weight) };
        *weight = weight.saturating_add(so_far - std::mem::replace(&mut before, so_far));
    }
}
