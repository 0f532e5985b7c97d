//! The library that samples a HotSpot JVM from within, and writes JFR chunks.
//!
//! A signal handler walks the stack of a thread that is using a CPU, into a buffer. One thread of ours does the
//! rest: it walks blocked threads from outside, names the frames, and writes. It never calls the JVM, so it goes
//! on through pauses and hangs. A second, the inspector, does what needs the JVM's help. All `unsafe` is in `system`
//! and `jvm`.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod control;
mod inspector;
mod jvm;
mod output;
mod runtime;
mod sampling;
mod system;
mod tracing;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic ends a session, and what its locks guard is fit for the next.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
