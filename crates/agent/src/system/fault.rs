//! Leaves a mark when the agent's own code faults, so that a crash is not blamed on it without cause.

use std::ffi::{CString, c_char};
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use jetlag_walker::Address;
use libc::ucontext_t;

use super::{libraries, signals, x86_64};

static OWN_CODE: OnceLock<Option<Range<Address>>> = OnceLock::new();
/// Never freed, since a handler may be reading it.
static PATH: AtomicPtr<c_char> = AtomicPtr::new(ptr::null_mut());

pub fn mark_at(path: PathBuf) {
    let here = Address(mark_at as *const () as u64);
    OWN_CODE.get_or_init(|| {
        libraries::loaded().into_iter().map(|library| library.code).find(|code| code.contains(&here))
    });
    let path = CString::new(path.into_os_string().into_vec()).map_or(ptr::null_mut(), CString::into_raw);
    PATH.store(path, Ordering::Release);
}

/// It runs for each of the JVM's own faults too, such as null checks, and so must be quick.
pub(super) fn note_if_ours(context: &ucontext_t) {
    let is_in_library = OWN_CODE.get().into_iter().flatten().any(|code| code.contains(&x86_64::pc(context)));
    // SAFETY: the mask is a live `sigset_t`. It has our signal while our handler runs.
    let is_in_handler = unsafe { libc::sigismember(&context.uc_sigmask, signals::number()) } == 1;
    if is_in_library || is_in_handler {
        let path = PATH.swap(ptr::null_mut(), Ordering::Acquire);
        if !path.is_null() {
            // SAFETY: the path is a C string, and a signal handler may make both calls.
            unsafe { libc::close(libc::open(path, libc::O_WRONLY | libc::O_CREAT | libc::O_CLOEXEC, 0o600)) };
        }
    }
}
