//! `jetlag server`, and the commands that speak to it.

mod access;
mod clickhouse;
mod durability;
mod evidence;
pub mod fixture;
mod ingestion;
mod memory;
mod migration;
mod once;
mod pyroscope;
mod retention;
mod sessions;
mod upload;

pub use fixture::FleetServer;
