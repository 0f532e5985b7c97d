//! Runs the built binary, as a user would, mostly on recordings of real JVMs made on the spot.

mod allocation;
mod cpu;
mod demo;
mod dumps;
mod inputs;
mod locks;
mod secrets;
mod support;
