//! Runs the built binary, as a user would, mostly on recordings of real JVMs made on the spot.

mod agent;
mod allocation;
mod bad_input;
#[cfg(target_os = "linux")]
mod collector;
mod cpu;
mod demo;
mod diff;
mod dumps;
mod events;
mod exceptions;
mod explain;
mod export;
mod fidelity;
mod fleet;
mod heap;
mod heatmap;
mod inputs;
mod locks;
mod manual;
mod pods;
mod public;
mod record;
mod secrets;
mod server;
mod source_view;
mod support;
mod terminal;
mod test_bed;
mod timeline;
mod totals;
