//! Decides when each thread is sampled, and what each sample weighs.

mod cpu;
pub mod events;
pub mod handler;
pub mod holders;
pub mod lanes;
pub mod libraries;
pub mod notes;
pub mod observer;
mod parked;
pub mod registry;
mod sampler;
pub mod session;
pub mod slots;
mod thinning;
mod wall;
