//! Work that is done again and again, in at most a share of the time.

use super::clocks::{self, Nanos};

pub struct Chore {
    interval: Nanos,
    pub share: f64,
    pub due: Nanos,
}

impl Chore {
    /// It is done about every `interval`, or less often if it would take more than `share` of a processor.
    pub fn new(interval: Nanos, share: f64) -> Self {
        Self { interval, share, due: clocks::now() + interval.times(0.25) }
    }

    pub fn when_due<T>(&mut self, work: impl FnOnce() -> T) -> Option<T> {
        let now = Some(clocks::now()).filter(|now| *now >= self.due)?;
        let (before, result) = (clocks::own_cpu_time(), work());
        let interval = self.interval.max((clocks::own_cpu_time() - before).times(1.0 / self.share));
        // At random, so that no rhythm of the program is followed.
        self.due = now + interval.times(0.5 + fastrand::f64());
        Some(result)
    }
}
