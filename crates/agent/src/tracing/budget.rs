//! How many calls may be recorded one by one. The others are only added up.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::system::clocks::{self, Nanos};

/// Past the budget, a call that takes this long is still recorded, up to a quarter as many again.
const SLOW: Nanos = Nanos::millis(1);

/// With this many calls waiting to be written, threads slow down. With four times as many, recording ends.
const LONG_BACKLOG: u64 = 250_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    pub time: Nanos,
    /// The calls came faster than they could be written.
    pub is_overrun: bool,
}

#[derive(Default)]
pub struct Budget {
    limit: u64,
    cut: OnceLock<Cut>,
    /// Threads report in batches, so these lag, and the limit is passed by a little.
    spent: AtomicU64,
    written: AtomicU64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        let budget = Self { limit, ..Self::default() };
        budget.spend(0);
        budget
    }

    #[inline]
    pub fn cut(&self) -> Option<Cut> {
        self.cut.get().copied()
    }

    #[inline]
    pub fn admits_late(&self, duration: Nanos) -> bool {
        duration >= SLOW && self.spent.load(Relaxed) < self.limit.saturating_add(self.limit / 4)
    }

    /// True if the writer should be given time to catch up.
    pub fn spend(&self, calls: u64) -> bool {
        let spent = self.spent.fetch_add(calls, Relaxed) + calls;
        let backlog = spent.saturating_sub(self.written.load(Relaxed));
        if spent >= self.limit || backlog > 4 * LONG_BACKLOG {
            self.cut.get_or_init(|| Cut { time: clocks::now(), is_overrun: spent < self.limit });
        }
        backlog > LONG_BACKLOG && self.cut().is_none()
    }

    pub fn note_written(&self, calls: u64) {
        self.written.fetch_add(calls, Relaxed);
    }
}
