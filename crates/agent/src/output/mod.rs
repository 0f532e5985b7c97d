//! From samples to JFR chunks on disk.

mod deadlocks;
pub mod exhaustion;
mod files;
mod holders;
mod methods;
mod recorder;
mod runtime;
mod schema;
mod stacks;
pub mod stubs;
mod symbols;
mod threads;
mod trace;

use jetlag_jfr::Key;
use jetlag_walker::{Awaited, Lock};

pub use self::recorder::{Recorder, Sampling};
pub use self::trace::TraceRecorder;
use crate::system::clocks::Nanos;

/// What the kernel and the JVM say of a thread. Whoever reads the stack can tell more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    Running = 1,
    WaitingForCpu,
    Lock,
    Io,
    Waiting,
}

impl State {
    /// Whether that is a monitor. Whoever reads the stack tells other locks from latches and the like.
    pub fn of_entering(awaited: Awaited) -> bool {
        matches!(awaited.lock, Some(Lock::Monitor(_)))
    }
}

/// The time that some wall-clock samples stand for.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub start: Nanos,
    pub end: Nanos,
    pub samples: u32,
}

impl Period {
    pub fn length(self) -> Nanos {
        self.end - self.start
    }

    pub fn lengthen(&mut self, next: Self) {
        (self.end, self.samples) = (next.end, self.samples + next.samples);
    }
}

/// Consecutive wall-clock samples that are alike.
#[derive(Debug)]
pub struct Run {
    pub period: Period,
    pub stack: Key,
    pub state: State,
    /// Of the lock, the condition or the future.
    pub class: Key,
    /// The file or the remote address.
    pub place: Option<String>,
    /// In how many of its samples the thread had run since the one before.
    pub wakeups: u32,
    /// For virtual threads, of which a sample may stand for many.
    pub thread_time: Option<Nanos>,
}

impl Run {
    pub fn is_continued_by(&self, next: &Self) -> bool {
        (self.period.end, self.stack, self.state, self.class, &self.place)
            == (next.period.start, next.stack, next.state, next.class, &next.place)
    }

    /// Once it has been written, it goes on from its end.
    pub fn restart(&mut self) {
        self.period = Period { start: self.period.end, end: self.period.end, samples: 0 };
        (self.wakeups, self.thread_time) = (0, self.thread_time.and(Some(Nanos::ZERO)));
    }
}
