//! Clocks that a signal handler may read.

use std::ops::{Add, Sub};
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use super::Tid;

/// A reading of a clock, or the difference of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nanos(pub i64);

impl Nanos {
    pub const ZERO: Self = Self(0);
    pub const SECOND: Self = Self::millis(1000);

    pub const fn millis(count: i64) -> Self {
        Self(count * 1_000_000)
    }

    pub fn times(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor) as i64)
    }

    pub fn to_duration(self) -> Duration {
        Duration::from_nanos(self.0.max(0) as u64)
    }
}

impl From<Duration> for Nanos {
    fn from(duration: Duration) -> Self {
        Self(duration.as_nanos() as i64)
    }
}

impl Add for Nanos {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Nanos {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

fn read(clock: libc::clockid_t) -> Option<Nanos> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    let is_read = unsafe { libc::clock_gettime(clock, &mut time) } == 0;
    is_read.then_some(Nanos(time.tv_sec * Nanos::SECOND.0 + time.tv_nsec))
}

static ORIGIN: AtomicI64 = AtomicI64::new(0);

/// Readers tell one JVM's chunks from another's by where their clock began.
pub fn start_at_zero() {
    ORIGIN.fetch_add(now().0, Ordering::Relaxed);
}

pub fn now() -> Nanos {
    read(libc::CLOCK_MONOTONIC).unwrap_or_default() - Nanos(ORIGIN.load(Ordering::Relaxed))
}

/// The kernel otherwise ends this thread's sleeps together with others', so that samples would find them just waking.
pub fn wake_punctually() {
    // SAFETY: the call takes a number of nanoseconds, and changes only the calling thread.
    unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, 1 as libc::c_ulong) };
}

pub fn unix_time() -> Nanos {
    read(libc::CLOCK_REALTIME).unwrap_or_default()
}

pub fn own_cpu_time() -> Nanos {
    read(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or_default()
}

pub fn process_cpu_time() -> Nanos {
    read(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or_default()
}

/// None once the thread has ended.
pub fn cpu_time(thread: Tid) -> Option<Nanos> {
    read(cpu_clock(thread))
}

/// Linux's encoding of one thread's scheduler clock.
pub(super) fn cpu_clock(thread: Tid) -> libc::clockid_t {
    !thread.0 << 3 | 6
}
