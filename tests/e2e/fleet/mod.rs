//! `jetlag server`, and the commands that speak to it.

mod access;
mod durability;
mod evidence;
mod fixture;
mod ingestion;
mod upload;

pub use fixture::FleetServer;
