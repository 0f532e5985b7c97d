//! Safe forms of what the agent needs from the JVM, and the functions that the JVM calls.

#![allow(unsafe_code)]

pub mod continuations;
mod entry_points;
pub mod exports;
pub mod jni;
pub mod jvmti;
pub mod probe;
mod recorder;
pub mod threads;
pub mod transformer;
