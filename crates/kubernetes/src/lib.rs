//! Jetlag on Kubernetes. [`capture`] brings a recording out of a Pod through the exec API, and `collector`
//! profiles the JVMs of a node.

pub mod capture;
pub mod certify;
mod cluster;
#[cfg(target_os = "linux")]
pub mod collector;
mod error;
mod exec;
mod pod;
mod storage;
mod workload;

pub use cluster::Login;
pub use error::Error;
pub use workload::Workload;
