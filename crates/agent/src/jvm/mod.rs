//! Safe forms of what the agent needs from the JVM, and the functions that the JVM calls.

#![allow(unsafe_code)]

pub mod allocations;
pub mod continuations;
mod entry_points;
pub mod exceptions;
pub mod exports;
pub mod fields;
pub mod jni;
pub mod jvmti;
pub mod probe;
mod recorder;
pub mod threads;
pub mod transformer;
