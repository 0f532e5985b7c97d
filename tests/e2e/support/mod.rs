//! What the end-to-end tests share.

mod binary;
mod jdk;
mod workload;

pub use binary::*;
pub use jdk::*;
pub use workload::*;
