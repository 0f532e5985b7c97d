//! What the end-to-end tests share.

mod binary;
pub mod clickhouse;
mod jdk;
mod needs;
#[allow(dead_code, reason = "the crates' own tests use the rest")]
#[path = "../../../crates/analysis/tests/suite/support.rs"]
mod synthetic;
mod workload;

pub use binary::*;
pub use jdk::*;
pub use needs::*;
pub use synthetic::*;
pub use workload::*;
