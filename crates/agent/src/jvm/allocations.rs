//! The JVM's sampling of allocations, from JDK 11. Only one agent at a time can have it.

use std::ffi::c_void;

use jni_sys::{JNIEnv, jobject};

use super::entry_points::notify;
use super::jni::{Jni, Object};
use super::jvmti::{Capability, Environment, Event, Jvmti};
use crate::sampling::events;

const SET_HEAP_SAMPLING_INTERVAL: usize = 156;
pub const FIRST_JDK: u32 = 11;

/// The mean bytes between the JVM's samples. Before JDK 25 it miscounts around objects that do not fit a thread's
/// buffer (JDK-8356372), which at 1 MiB moves a method's share by 10 points, and at 128 KiB by 2.
const INTERVAL_BYTES: i32 = 64 << 10;
/// JDK 11 shortens the way to the next sample by what was left of the sampled object, which favours the next one.
const FIRST_WITH_EVEN_CHANCES: u32 = 17;

/// What a sampled object stands for: its size, times the objects like it that are allocated for each one sampled.
pub fn weight(bytes: i64, java_version: u32) -> i64 {
    let size = bytes as f64 / f64::from(INTERVAL_BYTES);
    // The odds against one of its bytes being picked.
    let unsampled = 1.0 / size.exp_m1();
    let favour = if java_version < FIRST_WITH_EVEN_CHANCES { size * unsampled } else { 1.0 };
    (bytes as f64 * (1.0 + unsampled * favour)) as i64
}

/// False if another agent has it.
pub fn start(jvmti: Jvmti) -> bool {
    jvmti.acquire(Capability::AllocationSamples)
        && set_interval(jvmti, INTERVAL_BYTES)
        && jvmti.enable(Event::SampledObjectAlloc)
}

/// Leaves it to others, as it was.
pub fn stop(jvmti: Jvmti) {
    jvmti.switch(Event::SampledObjectAlloc, false);
    set_interval(jvmti, 512 << 10);
    jvmti.relinquish(Capability::AllocationSamples);
}

fn set_interval(jvmti: Jvmti, bytes: i32) -> bool {
    // SAFETY: the type is the function's. Callers have made sure of a JDK that has it.
    let set: extern "C" fn(Environment, i32) -> i32 = unsafe { jvmti.function(SET_HEAP_SAMPLING_INTERVAL) };
    set(jvmti.0, bytes) == 0
}

pub(super) unsafe extern "C" fn on_sample(
    _: *mut c_void,
    jni: *mut JNIEnv,
    _: jobject,
    object: jobject,
    _: jobject,
    bytes: i64,
) {
    // SAFETY: the JVM passes this thread's environment.
    let jni = unsafe { Jni::of(jni) };
    notify(|| _ = Object::new(object).inspect(|object| events::on_allocation(jni, *object, bytes)));
}
