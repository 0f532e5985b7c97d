//! Jetlag on Kubernetes. [`capture`] brings a recording out of a Pod through the exec API.

pub mod capture;
mod cluster;
mod error;
mod exec;
mod pod;
mod workload;

pub use cluster::Login;
pub use error::Error;
pub use workload::Workload;
