//! The functions that the JVM calls. No panic leaves them.

use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{self, AssertUnwindSafe};

use jetlag_agent_protocol::{LIBRARY_FILE, Refusal};
use jetlag_walker::Address;
use jni_sys::{JNIEnv, JavaVM, jobject};

use super::jni::{Jvm, Object};
use super::jvmti::{Event, Jvmti};
use super::threads::JavaIdentity;
use crate::control::{self, Agent};
use crate::output::{exhaustion, stubs};
use crate::runtime::pauses;

fn contained(work: impl FnOnce() -> Result<(), Refusal>) -> Result<(), Refusal> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Refusal::Fault))
}

#[inline(always)]
pub(super) fn notify(work: impl FnOnce()) {
    _ = panic::catch_unwind(AssertUnwindSafe(work));
}

/// # Safety
/// `text` is null or a C string.
unsafe fn owned(text: *const c_char) -> String {
    if text.is_null() {
        String::new()
    } else {
        // SAFETY: the caller's promise.
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
    }
}

fn connect(jvm: Jvm) -> Option<Jvmti> {
    // The program's own output is no place for our faults. This hook is our library's alone.
    panic::set_hook(Box::new(|_| {}));
    let callbacks = [
        (Event::VmInit, on_vm_init as *const ()),
        (Event::VmDeath, on_vm_death as *const ()),
        (Event::ThreadStart, on_thread_start as *const ()),
        (Event::ThreadEnd, on_thread_end as *const ()),
        (Event::DynamicCodeGenerated, on_stub as *const ()),
        (Event::ResourceExhausted, on_exhaustion as *const ()),
        (Event::GarbageCollectionStart, on_pause_start as *const ()),
        (Event::GarbageCollectionFinish, on_pause_end as *const ()),
        (Event::SampledObjectAlloc, super::allocations::on_sample as *const ()),
    ];
    // SAFETY: the functions below have the types of their events.
    unsafe { Jvmti::new(jvm, &callbacks) }
}

/// Anything but 0 would keep the JVM from starting.
#[unsafe(no_mangle)]
unsafe extern "C" fn Agent_OnLoad(jvm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> i32 {
    // SAFETY: the JVM passes null or a C string.
    let options = unsafe { owned(options) };
    notify(|| control::on_launch(Jvm(jvm), connect, &options));
    notify(|| _ = super::recorder::start_with_jvm(Jvm(jvm), &options));
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn Agent_OnAttach(jvm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> i32 {
    if let Some(first) = first_copy() {
        // SAFETY: every version of this library exports this function with this type.
        return unsafe { first(jvm, options, std::ptr::null_mut()) };
    }
    // SAFETY: the JVM passes null or a C string.
    let outcome = contained(|| control::on_attach(Jvm(jvm), connect, &unsafe { owned(options) }));
    outcome.map_or_else(|refusal| refusal as i32, |()| 0)
}

type Entry = unsafe extern "C" fn(*mut JavaVM, *const c_char, *mut c_void) -> i32;

/// The entry of the copy that the JVM loaded before this one, as when two controllers come at once.
fn first_copy() -> Option<Entry> {
    let name = CString::new(LIBRARY_FILE).ok()?;
    // SAFETY: the names are C strings, the handle is checked, and all zeros is a valid `Dl_info`.
    unsafe {
        let library = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let entry = (!library.is_null()).then(|| libc::dlsym(library, c"Agent_OnAttach".as_ptr()))?;
        let base = |address: *const c_void| {
            let mut information: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(address, &mut information);
            information.dli_fbase
        };
        let is_other = !entry.is_null() && base(entry) != base(first_copy as *const c_void);
        is_other.then(|| std::mem::transmute::<*mut c_void, Entry>(entry))
    }
}

extern "C" fn on_vm_init(_: *mut c_void, _: *mut JNIEnv, _: jobject) {
    notify(control::on_jvm_ready);
}

extern "C" fn on_vm_death(_: *mut c_void, _: *mut JNIEnv) {
    notify(control::on_jvm_exit);
}

/// All Java threads stand still meanwhile, so neither of these may call the JVM, or take long.
extern "C" fn on_pause_start(_: *mut c_void) {
    notify(pauses::on_start);
}

extern "C" fn on_pause_end(_: *mut c_void) {
    notify(pauses::on_end);
}

fn identify(agent: &Agent, thread: jobject) -> Option<JavaIdentity> {
    agent.jvm.with_jni(|jni| agent.thread_reader.identify(jni, Object::new(thread)?))
}

extern "C" fn on_thread_start(_: *mut c_void, _: *mut JNIEnv, thread: jobject) {
    notify(|| {
        if let Some(session) = control::current_session()
            && let Some(identity) = identify(session.agent, thread)
        {
            session.registry.add_current(identity);
        }
    });
}

extern "C" fn on_thread_end(_: *mut c_void, _: *mut JNIEnv, thread: jobject) {
    notify(|| {
        if let Some(session) = control::current_session() {
            session.registry.remove_current(identify(session.agent, thread));
        }
    });
}

/// A compiler's thread may call it, so it must not call the JVM (JDK-8213834).
unsafe extern "C" fn on_exhaustion(
    _: *mut c_void,
    _: *mut JNIEnv,
    flags: i32,
    _: *const c_void,
    text: *const c_char,
) {
    // SAFETY: the JVM passes null or a C string.
    let description = if text.is_null() { c"" } else { unsafe { CStr::from_ptr(text) } };
    notify(|| exhaustion::note(flags, description.to_bytes()));
}

unsafe extern "C" fn on_stub(_: *mut c_void, name: *const c_char, start: *const c_void, length: i32) {
    // SAFETY: the JVM passes a C string.
    notify(|| stubs::add(unsafe { owned(name) }, Address(start as u64), length as u64));
}
