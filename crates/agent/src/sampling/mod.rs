//! Decides when each thread is sampled, and what each sample weighs.

mod cpu;
pub mod handler;
pub mod lanes;
pub mod libraries;
mod random;
pub mod registry;
mod sampler;
pub mod session;
pub mod slots;
mod wall;
