//! The profiling signal: owning it, sending it, and receiving it.

use std::ffi::c_void;
use std::os::fd::RawFd;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, Ordering};
use std::{mem, panic, ptr};

use jetlag_agent_protocol::Refusal;
use jetlag_walker::{Address, Registers};
use libc::{SIG_DFL, SIG_IGN, SIGPROF, SIGVTALRM, c_int, siginfo_t, ucontext_t};

use super::guarded::Guarded;
use super::{Tid, libraries, x86_64};

pub(super) type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// Its recorder samples CPU time with SIGPROF, complains if that is taken, and never gives it back.
const FIRST_WITH_OWN_SIGPROF: u32 = 25;

/// Linux never sends it.
const LAST_RESORT: c_int = libc::SIGSTKFLT;

static SIGNAL: AtomicI32 = AtomicI32::new(SIGPROF);

/// What a walk and a fault within it need of a stack.
const STACK_BYTES_NEEDED: usize = 20 << 10;

/// Why a signal came. The number is the one that its sender chose.
#[derive(Clone, Copy)]
pub enum Cause {
    Timer(usize),
    Perf(RawFd),
    Request(usize),
}

/// The interrupted thread.
pub struct Interruption<'a>(&'a mut ucontext_t);

impl Interruption<'_> {
    /// None where a walk could kill the process: a fault could not be caught, or the stack might overflow.
    pub fn registers(&self) -> Option<Registers> {
        // SAFETY: the mask is a live `sigset_t`.
        let is_blocked = |signal: c_int| unsafe { libc::sigismember(&self.0.uc_sigmask, signal) } != 0;
        let (stack, here) = (self.0.uc_stack, ptr::from_ref(self) as usize);
        let room = here.wrapping_sub(stack.ss_sp as usize);
        let is_cramped = room < stack.ss_size && room < STACK_BYTES_NEEDED;
        (!is_cramped && !is_blocked(libc::SIGSEGV) && !is_blocked(libc::SIGBUS))
            .then(|| x86_64::registers(self.0))
    }

    pub fn undo_side_effects(&mut self, memory: Guarded) {
        if self.registers().is_some() {
            x86_64::restart_wait(self.0, memory, || !others_are_pending());
        }
    }
}

/// The program may count on such a signal to end a call.
fn others_are_pending() -> bool {
    // SAFETY: all zeros is a valid `sigset_t`, and the calls only fill it in and read it.
    unsafe {
        let mut pending = mem::zeroed();
        libc::sigpending(&mut pending);
        (1..=libc::SIGRTMAX()).any(|signal| signal != number() && libc::sigismember(&pending, signal) == 1)
    }
}

/// The start of a `siginfo_t`, as a queued signal and a file's signal have it.
#[repr(C)]
struct Information {
    signal: c_int,
    error: c_int,
    code: c_int,
    sender_or_band: u64,
    value_or_file: usize,
    rest: [u64; 12],
}

const POLL_IN: c_int = 1;

extern "C" fn on_signal(_: c_int, information: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes 128 bytes of information, and this thread's saved context. `errno` is this
    // thread's, and the interrupted code may be about to read it.
    let (information, context, errno) = unsafe {
        (&*information.cast::<Information>(), &mut *context.cast(), &mut *libc::__errno_location())
    };
    let cause = match information.code {
        libc::SI_TIMER => Cause::Timer(information.value_or_file),
        libc::SI_QUEUE => Cause::Request(information.value_or_file),
        POLL_IN => Cause::Perf(information.value_or_file as RawFd),
        _ => return,
    };
    let errno: *mut c_int = errno;
    // SAFETY: see above. System calls change it behind the compiler's back, hence the volatile access.
    let saved = unsafe { errno.read_volatile() };
    let sample = || crate::sampling::handler::on_signal(cause, Interruption(context));
    _ = panic::catch_unwind(panic::AssertUnwindSafe(sample));
    // SAFETY: as above.
    unsafe { errno.write_volatile(saved) };
}

type Sigaction = unsafe extern "C" fn(c_int, *const libc::sigaction, *mut libc::sigaction) -> c_int;

/// glibc's own. The JDK's `libjsig.so` puts one in its place that hides the JVM's handlers.
static SIGACTION: LazyLock<Sigaction> =
    LazyLock::new(|| match libraries::symbol(c"libc.so.6", c"sigaction") {
        // SAFETY: this is that function's type.
        Some(Address(function)) => unsafe { mem::transmute::<u64, Sigaction>(function) },
        None => libc::sigaction,
    });

pub(super) fn action(signal: c_int) -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the call only fills it in.
    unsafe {
        let mut action = mem::zeroed();
        SIGACTION(signal, ptr::null(), &mut action);
        action
    }
}

pub(super) fn set_action(signal: c_int, action: &libc::sigaction) {
    // SAFETY: callers name only handlers of ours, in a library that is never unloaded.
    unsafe { SIGACTION(signal, action, ptr::null_mut()) };
}

pub(super) fn handler_of(action: &libc::sigaction) -> Option<Handler> {
    let is_function =
        ![SIG_DFL, SIG_IGN].contains(&action.sa_sigaction) && action.sa_flags & libc::SA_SIGINFO != 0;
    // SAFETY: with `SA_SIGINFO`, the field holds a function of this type.
    is_function.then(|| unsafe { mem::transmute::<usize, Handler>(action.sa_sigaction) })
}

/// The signal that we sample with.
pub(super) fn number() -> c_int {
    SIGNAL.load(Ordering::Relaxed)
}

fn is_handled(signal: c_int) -> bool {
    ![SIG_DFL, SIG_IGN].contains(&action(signal).sa_sigaction)
}

pub fn is_ours() -> bool {
    action(number()).sa_sigaction == on_signal as *const () as usize
}

/// A supervisor may start a JVM with signals blocked, which all its threads then inherit.
fn unblocked_signal(java_version: u32) -> Option<c_int> {
    // SAFETY: all zeros is a valid `sigset_t`. Without a new mask, the call only fills in the present one.
    let is_blocked = |signal: c_int| unsafe {
        let mut mask = mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &mut mask);
        libc::sigismember(&mask, signal) == 1
    };
    let usable = [SIGPROF, SIGVTALRM, LAST_RESORT]
        .into_iter()
        .skip(usize::from(java_version >= FIRST_WITH_OWN_SIGPROF));
    usable.into_iter().find(|signal| !is_blocked(*signal))
}

/// Call it before the JVM starts its threads.
pub fn leave_one_unblocked() {
    if unblocked_signal(FIRST_WITH_OWN_SIGPROF).is_none() {
        // SAFETY: all zeros is an empty `sigset_t`, which the calls fill in and read.
        unsafe {
            let mut only = mem::zeroed();
            libc::sigaddset(&mut only, LAST_RESORT);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &only, ptr::null_mut());
        }
    }
}

/// Fails if another profiler handles the signal, or SIGPROF.
pub fn acquire(java_version: u32) -> Result<(), Refusal> {
    SIGNAL.store(unblocked_signal(java_version).ok_or(Refusal::SignalsBlocked)?, Ordering::Relaxed);
    let is_foreign =
        is_handled(SIGPROF) && !libraries::is_in_jvm(Address(action(SIGPROF).sa_sigaction as u64));
    if is_foreign || is_handled(number()) {
        return is_ours().then_some(()).ok_or(Refusal::SignalTaken);
    }
    let mut action = action(number());
    action.sa_sigaction = on_signal as *const () as usize;
    // Go's threads have tiny stacks, and another stack for signals.
    action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
    // SAFETY: the mask is a live `sigset_t`. No other handler may run within ours, but for faults.
    unsafe {
        libc::sigfillset(&mut action.sa_mask);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
            libc::sigdelset(&mut action.sa_mask, fault);
        }
    }
    set_action(number(), &action);
    Ok(())
}

/// Leaves the signal to other profilers. It is ignored, since by default one that is still on its way kills.
pub fn release() {
    if is_ours() {
        set_action(number(), &libc::sigaction { sa_sigaction: SIG_IGN, sa_flags: 0, ..action(number()) });
    }
}

pub fn request(thread: Tid, slot_number: usize) {
    let process = std::process::id();
    let information = Information {
        signal: number(),
        error: 0,
        code: libc::SI_QUEUE,
        sender_or_band: process.into(),
        value_or_file: slot_number,
        rest: [0; 12],
    };
    // SAFETY: the information has the size that the kernel reads. The call cannot reach another process.
    unsafe {
        libc::syscall(libc::SYS_rt_tgsigqueueinfo, process, thread.0, information.signal, &information)
    };
}
