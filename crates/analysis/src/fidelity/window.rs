//! One reading of CPU use, beside the samples of the same time.

use jetlag_profile::{CpuUse, Sample, TimeRange, Timestamp};

/// CPU time and samples, in nanoseconds.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub cpu: f64,
    pub sampled: f64,
    pub samples: f64,
    /// The part of `cpu` that had to be shared out over time.
    pub rough: f64,
}

impl std::ops::AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        self.cpu += other.cpu;
        self.sampled += other.sampled;
        self.samples += other.samples;
        self.rough += other.rough;
    }
}

pub(super) struct Window {
    pub since: Timestamp,
    pub span: TimeRange,
    /// If the load was steady.
    cpu: f64,
    /// However it was spread.
    least_cpu: f64,
    threads: f64,
    /// From the first sample to the last.
    active: Option<TimeRange>,
    whole: Sums,
    in_range: Sums,
}

impl Window {
    pub fn of(reading: &CpuUse) -> Self {
        let cpu = reading.busy * reading.span.duration().0 as f64;
        let least_cpu = reading.at_least.map_or(cpu, |least| least.0 as f64);
        let (active, whole, in_range) = Default::default();
        Self {
            since: reading.since,
            span: reading.span,
            cpu,
            least_cpu,
            threads: 1.0,
            active,
            whole,
            in_range,
        }
    }

    /// Takes in another carrier's reading, if it is of the same time.
    pub fn absorb(&mut self, later: &Self) -> bool {
        let overlaps = later.span.start < self.span.end;
        if overlaps {
            (self.span, self.since) = (self.span.hull(later.span), self.since.min(later.since));
            self.cpu += later.cpu;
            self.least_cpu += later.least_cpu;
            self.threads += later.threads;
        }
        overlaps
    }

    pub fn add(&mut self, row: &Sample, range: TimeRange) {
        let sums = Sums { sampled: row.weight as f64, samples: row.count.into(), ..Sums::default() };
        self.active = Some(self.active.map_or(row.span(), |active| active.hull(row.span())));
        self.whole += sums;
        if range.contains(row.time) {
            self.in_range += sums;
        }
    }

    /// The part in `range`, of the time for which a sampler was `on`.
    pub fn within(&self, range: TimeRange, on: &[TimeRange]) -> Sums {
        let (duration, watched) = (self.span.duration().0 as f64, self.span.covered_by(on).0 as f64);
        let inside = self.span.held_to(range).covered_by(on).0 as f64;
        if inside == 0.0 {
            return Sums::default();
        }
        // A lifelong average is believed for as long as samples show the thread at work.
        let active = self.active.map_or(0.0, |active| active.duration().0 as f64).min(watched);
        let at_least = self.least_cpu * watched / duration;
        let at_most = self.cpu * watched / duration;
        let cpu = at_least.max(self.cpu * active / duration).max(self.whole.sampled.min(at_most));
        let is_rough = at_least < 0.9 * at_most || inside < 0.9 * duration;

        let sums = if inside == watched {
            Sums { cpu, ..self.whole }
        } else if cpu < self.whole.sampled {
            Sums { cpu: self.in_range.sampled * cpu / self.whole.sampled, ..self.in_range }
        } else {
            // The missing time is spread evenly, as far as threads that run on one processor allow.
            let even = self.in_range.sampled + (cpu - self.whole.sampled) * inside / watched;
            let possible = even.max(cpu - (watched - inside) * self.threads).min(inside * self.threads);
            Sums { cpu: possible, ..self.in_range }
        };
        Sums { rough: if is_rough { sums.cpu } else { 0.0 }, ..sums }
    }
}
