//! Two ways to have a thread signalled each time that it has used some CPU time.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::{mem, ptr};

use libc::c_int;

use super::clocks::{Nanos, cpu_clock};
use super::{Tid, signals};

/// Works in any container, and takes no descriptor. It fires only on the kernel's tick, 1 to 10 ms apart.
pub struct CpuTimer(c_int);

impl CpuTimer {
    /// Its signal carries `number`.
    pub fn start(thread: Tid, number: usize, first: Nanos, interval: Nanos) -> Option<Self> {
        let time = |nanos: Nanos| libc::timespec {
            tv_sec: nanos.0 / Nanos::SECOND.0,
            tv_nsec: nanos.0 % Nanos::SECOND.0,
        };
        let times = libc::itimerspec { it_value: time(first), it_interval: time(interval) };
        let mut id: c_int = 0;
        // SAFETY: all zeros is a valid `sigevent`, and each pointer is to a live value of the type that the
        // kernel expects. Before glibc 2.34 the wrappers are in a library that the JVM may not have loaded.
        unsafe {
            let mut event: libc::sigevent = mem::zeroed();
            (event.sigev_notify, event.sigev_notify_thread_id) = (libc::SIGEV_THREAD_ID, thread.0);
            (event.sigev_signo, event.sigev_value.sival_ptr) =
                (signals::number(), ptr::without_provenance_mut(number));
            let timer = (libc::syscall(libc::SYS_timer_create, cpu_clock(thread), &event, &mut id) == 0)
                .then(|| Self(id))?;
            (libc::syscall(libc::SYS_timer_settime, id, 0, &times, ptr::null_mut::<u8>()) == 0)
                .then_some(timer)
        }
    }
}

impl Drop for CpuTimer {
    fn drop(&mut self) {
        // SAFETY: the timer is ours, and is deleted once.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.0) };
    }
}

/// Exact to microseconds. It takes a descriptor, and containers often forbid it.
pub struct PerfEvent(OwnedFd);

/// The first version of `perf_event_attr`, which every kernel takes.
#[repr(C)]
#[derive(Default)]
struct Attributes {
    event_type: u32,
    size: u32,
    config: u64,
    sample_period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    wakeup_events: u32,
    breakpoint_type: u32,
    breakpoint_address: u64,
}

const TYPE_SOFTWARE: u32 = 1;
const TASK_CLOCK: u64 = 1;
const CLOSE_ON_EXEC: u64 = 8;
const SET_PERIOD: libc::Ioctl = 0x4008_2404;
const F_SETSIG: c_int = 10;
const F_SETOWN_EX: c_int = 15;
const F_OWNER_TID: c_int = 0;

impl PerfEvent {
    /// It counts time in the kernel too. Where only user time is allowed, timers are the truer choice.
    pub fn start(thread: Tid, interval: Nanos) -> Option<Self> {
        let attributes = Attributes {
            event_type: TYPE_SOFTWARE,
            size: size_of::<Attributes>() as u32,
            config: TASK_CLOCK,
            sample_period: interval.0 as u64,
            wakeup_events: 1,
            ..Attributes::default()
        };
        // SAFETY: the attributes state their own size, and the descriptor that we take over is a new one. The
        // owner is a `f_owner_ex`. Signals start only with `O_ASYNC`, when their number is no longer SIGIO.
        unsafe {
            let file = libc::syscall(libc::SYS_perf_event_open, &attributes, thread.0, -1, -1, CLOSE_ON_EXEC)
                as RawFd;
            let event = (file >= 0).then(|| Self(OwnedFd::from_raw_fd(file)))?;
            let is_armed = libc::fcntl(file, F_SETSIG, signals::number()) == 0
                && libc::fcntl(file, F_SETOWN_EX, &[F_OWNER_TID, thread.0]) == 0
                && libc::fcntl(file, libc::F_SETFL, libc::O_ASYNC) == 0;
            is_armed.then_some(event)
        }
    }

    pub fn descriptor(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}

/// A bare system call, which a signal handler may make.
pub fn set_period(event: RawFd, period: Nanos) {
    // SAFETY: the request reads one 64-bit number, and any file but a perf event refuses it.
    unsafe { libc::ioctl(event, SET_PERIOD, &period.0) };
}

/// The most descriptors that we take for one purpose, whatever the process may have.
pub const MOST_DESCRIPTORS: usize = 256;

/// How many descriptors we may take for one purpose. The program needs nearly all of its limit for itself.
pub fn spare_descriptors() -> usize {
    const SHARE: u64 = 32;
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    MOST_DESCRIPTORS.min((limit.rlim_cur / SHARE) as usize)
}
