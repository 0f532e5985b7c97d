//! Runs the built binary, as a user would, mostly on recordings of real JVMs made on the spot.

mod agent;
mod allocation;
mod bad_input;
#[cfg(target_os = "linux")]
mod collector;
mod compression;
mod cpu;
mod demo;
mod diff;
mod dumps;
mod events;
mod explain;
mod export;
mod fidelity;
mod flame;
mod fleet;
mod flow;
mod heap;
mod heatmap;
mod inputs;
mod locks;
mod manual;
mod missing_time;
mod pods;
mod public;
mod record;
mod secrets;
mod server;
mod source_view;
mod sources;
mod stack_filter;
mod support;
mod terminal;
mod timeline;
mod totals;
mod views;
