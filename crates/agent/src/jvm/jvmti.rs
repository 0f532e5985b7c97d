//! The few JVMTI calls that the agent makes.

use std::ffi::c_void;
use std::{mem, ptr, slice};

use jni_sys::jobject;

use super::jni::{Jni, Jvm, Object};

const VERSION_1_0: i32 = 0x3001_0000;

// The functions' numbers in the specification.
const SET_EVENT_NOTIFICATION_MODE: usize = 2;
const GET_ALL_THREADS: usize = 4;
const DEALLOCATE: usize = 47;
const GET_CLASS_STATUS: usize = 49;
const SET_EVENT_CALLBACKS: usize = 122;
const GENERATE_EVENTS: usize = 123;
const ADD_CAPABILITIES: usize = 142;
const RELINQUISH_CAPABILITIES: usize = 143;

#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Event {
    VmInit = 50,
    VmDeath = 51,
    ThreadStart = 52,
    ThreadEnd = 53,
    ClassFileLoadHook = 54,
    DynamicCodeGenerated = 70,
    ResourceExhausted = 80,
    GarbageCollectionStart = 81,
    GarbageCollectionFinish = 82,
    SampledObjectAlloc = 86,
}

/// Each is the position of its bit.
#[derive(Clone, Copy)]
pub enum Capability {
    CollectionEvents = 31,
    Retransformation = 37,
    /// Only one environment at a time can have it.
    AllocationSamples = 43,
}

pub(super) type Environment = *mut *const *const c_void;

#[derive(Clone, Copy)]
pub struct Jvmti(pub(super) Environment);

// SAFETY: an environment may be used from any thread. From one that the JVM does not know, calls fail.
unsafe impl Send for Jvmti {}
// SAFETY: as above.
unsafe impl Sync for Jvmti {}

impl Jvmti {
    /// # Safety
    /// Each callback has the type that the specification gives for its event.
    pub(super) unsafe fn new(jvm: Jvm, callbacks: &[(Event, *const ())]) -> Option<Self> {
        let jvmti = Self(jvm.environment(VERSION_1_0)?.cast());
        let mut table = [ptr::null::<()>(); Event::SampledObjectAlloc as usize - Event::VmInit as usize + 1];
        callbacks
            .iter()
            .for_each(|(event, callback)| table[*event as usize - Event::VmInit as usize] = *callback);
        // SAFETY: the type is the function's, and the JVM copies as much of the table as we say that there is.
        let error = unsafe {
            let set: extern "C" fn(Environment, *const *const (), i32) -> i32 =
                jvmti.function(SET_EVENT_CALLBACKS);
            set(jvmti.0, table.as_ptr(), size_of_val(&table) as i32)
        };
        (error == 0).then_some(jvmti)
    }

    /// # Safety
    /// `F` is the type of the function with that number.
    pub(super) unsafe fn function<F>(self, number: usize) -> F {
        // SAFETY: an environment starts with its table of functions, and the caller names the type.
        unsafe { mem::transmute_copy(&*(*self.0).add(number - 1)) }
    }

    pub fn acquire(self, capability: Capability) -> bool {
        self.change(ADD_CAPABILITIES, capability)
    }

    pub(super) fn relinquish(self, capability: Capability) {
        self.change(RELINQUISH_CAPABILITIES, capability);
    }

    fn change(self, number: usize, capability: Capability) -> bool {
        // SAFETY: both functions that this is used with have this type.
        let change: extern "C" fn(Environment, &u128) -> i32 = unsafe { self.function(number) };
        change(self.0, &(1 << capability as u32)) == 0
    }

    pub(super) fn is_initialised(self, class: Object) -> bool {
        const INITIALISED: i32 = 4;
        // SAFETY: the type is the function's.
        let get: extern "C" fn(Environment, jobject, &mut i32) -> i32 =
            unsafe { self.function(GET_CLASS_STATUS) };
        let mut status = 0;
        get(self.0, class.0, &mut status) == 0 && status & INITIALISED != 0
    }

    pub fn enable(self, event: Event) -> bool {
        self.switch(event, true)
    }

    pub(super) fn switch(self, event: Event, is_on: bool) -> bool {
        // SAFETY: the type is the function's, and a null thread means all threads.
        unsafe {
            let set: unsafe extern "C" fn(Environment, i32, Event, jobject, ...) -> i32 =
                self.function(SET_EVENT_NOTIFICATION_MODE);
            set(self.0, is_on.into(), event, ptr::null_mut()) == 0
        }
    }

    /// Has the JVM tell of the stubs that it has generated so far.
    pub fn repeat_stub_events(self) {
        // SAFETY: the type is the function's.
        let generate: extern "C" fn(Environment, Event) -> i32 = unsafe { self.function(GENERATE_EVENTS) };
        generate(self.0, Event::DynamicCodeGenerated);
    }

    pub fn all_threads<'a>(self, jni: Jni<'a>) -> Option<Vec<Object<'a>>> {
        // SAFETY: the function lists local references.
        unsafe { self.objects(jni, GET_ALL_THREADS) }
    }

    /// # Safety
    /// The function with that number takes only the places for a count and an array of local references.
    pub(super) unsafe fn objects<'a>(self, jni: Jni<'a>, number: usize) -> Option<Vec<Object<'a>>> {
        let (mut count, mut array) = (0, ptr::null_mut::<jobject>());
        // SAFETY: the type is the function's. On success it gives an array of so many local references, which
        // is ours to free. Stating the capacity keeps `-Xcheck:jni` from warning of their number.
        unsafe {
            let list: extern "C" fn(Environment, &mut i32, &mut *mut jobject) -> i32 = self.function(number);
            (list(self.0, &mut count, &mut array) == 0 && !array.is_null()).then_some(())?;
            jni.checked((jni.functions().EnsureLocalCapacity)(jni.0, count + 16));
            let objects = slice::from_raw_parts(array, count as usize)
                .iter()
                .filter_map(|object| Object::new(*object))
                .collect();
            self.free(array.cast());
            Some(objects)
        }
    }

    /// # Safety
    /// The JVM allocated `memory` for us, and it is not used again.
    pub(super) unsafe fn free(self, memory: *mut u8) {
        // SAFETY: the type is the function's, and the rest is the caller's promise.
        let free: extern "C" fn(Environment, *mut u8) -> i32 = unsafe { self.function(DEALLOCATE) };
        free(self.0, memory);
    }
}
