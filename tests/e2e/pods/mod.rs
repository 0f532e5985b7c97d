//! `jetlag capture` against real Pods. `scripts/test` runs these under `scripts/with-cluster`.

mod breaks;
mod capturing;
mod finding;
pub mod fixture;
mod images;
mod offline;
mod openj9;
mod refusals;
mod relay;
mod storage;
