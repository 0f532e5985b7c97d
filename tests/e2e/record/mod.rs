//! `jetlag ps`, `record` and `--pid`, on JVMs that each test starts for itself.
#![cfg(target_os = "linux")]

mod attached;
mod containers;
mod endings;
mod hardship;
mod harm;
mod launched;
mod library;
mod openj9;
pub mod target;
mod tracing;
mod users;
