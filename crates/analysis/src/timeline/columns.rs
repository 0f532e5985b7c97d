//! A stretch of time, cut into equal columns.

use jetlag_profile::{Nanos, TimeRange, Timestamp};

/// Rounding must not carry a span that ends at a column's edge into the next.
const SLIVER: f64 = 1e-4;

#[derive(Clone, Copy, Default)]
pub(super) struct Columns {
    pub range: TimeRange,
    pub count: usize,
    pub per_nanosecond: f64,
}

impl Columns {
    pub fn new(range: TimeRange, count: usize) -> Self {
        Self { range, count, per_nanosecond: count as f64 / range.duration().0.max(1) as f64 }
    }

    /// In columns from the left edge.
    #[inline]
    pub fn position(&self, time: Timestamp) -> f64 {
        time.0.saturating_sub(self.range.start.0) as f64 * self.per_nanosecond
    }

    /// The time that belongs to `column` however it is rounded.
    #[inline]
    pub fn inside(&self, column: usize) -> TimeRange {
        let time = |position: f64| self.range.start.plus(Nanos((position / self.per_nanosecond) as u64));
        let left = f64::from(column as u32);
        TimeRange { start: time(left).plus(Nanos(1)), end: time(left + 1.0 - 2.0 * SLIVER) }
    }

    /// Visits each column that `span` touches, with the share of it that is covered.
    #[inline]
    pub fn spread(&self, span: TimeRange, visit: impl FnMut(usize, f32)) {
        self.spread_between(self.position(span.start), self.position(span.end), visit);
    }

    /// The same, between two positions. An instant touches one column, and covers none of it.
    #[inline]
    pub fn spread_between(&self, start: f64, end: f64, mut visit: impl FnMut(usize, f32)) {
        if start < 0.0 && end <= SLIVER {
            return;
        }
        let mut left = start.max(0.0);
        for column in (left + SLIVER) as u32 as usize..self.count {
            let right = f64::from(column as u32 + 1);
            visit(column, (end.min(right) - left) as f32);
            if end <= right + SLIVER {
                break;
            }
            left = right;
        }
    }
}
