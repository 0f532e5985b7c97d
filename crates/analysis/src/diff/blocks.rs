//! How a weight is spread over the time of one run.

use std::ops::Range;

use jetlag_profile::TimeRange;

/// The blocks' centres are so many steps apart, from the run's start to its end. More would miss slow drifts, and fewer
/// would say too little of their variance.
const STEPS: usize = 16;

/// The variance of a block of independent samples, as a multiple of what it would be with sharp edges.
pub const SMOOTHING: f64 = 2.0 / 3.0;

/// Blocks that overlap: a sample is divided between the two nearest, by its distance from their centres. Sharp edges
/// would cut long calls at random places, and make a steady loop look like bursts.
#[derive(Clone, Copy, Default)]
pub struct Blocks(pub [f64; STEPS + 1]);

impl Blocks {
    /// Spreads `weight` evenly over `range`, which is within `run`.
    pub fn add(&mut self, run: TimeRange, range: TimeRange, weight: f64) {
        let step = run.duration().0.max(1) as f64 / STEPS as f64;
        let [start, end] = [range.start, range.end].map(|time| time.since(run.start).0 as f64 / step);
        let mut left = weight;
        for index in (start as usize).min(STEPS - 1)..STEPS {
            let (from, to) = (start.max(index as f64), end.min(index as f64 + 1.0));
            let inside = if to < end { weight * (to - from) / (end - start) } else { left };
            let later = inside * ((from + to) / 2.0 - index as f64);
            self.0[index] += inside - later;
            self.0[index + 1] += later;
            left -= inside;
            if to >= end {
                break;
            }
        }
    }

    pub fn sum(&self) -> f64 {
        self.0.iter().sum()
    }

    /// The blocks that lie wholly between the first weight and the last. A phase of a program is no burst.
    pub fn inner(&self) -> Range<usize> {
        let first = self.0.iter().position(|weight| *weight > 0.0).unwrap_or(0);
        let last = self.0.iter().rposition(|weight| *weight > 0.0).unwrap_or(0);
        first + 2..last.saturating_sub(1)
    }
}
